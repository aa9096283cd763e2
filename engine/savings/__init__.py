"""What ctxdeck saves and costs an agent: the ledger, prices, and reports."""
