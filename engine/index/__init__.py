PARSE_WORKER = "ctxdeck.engine.index.parse_worker"
