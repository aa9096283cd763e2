"""A process that loads the models' runtime, since one that does not suit the machine takes its process with it."""

from ctxdeck.engine.system.workers import parent_channel


def main() -> None:
    engine = parent_channel(niceness=0)
    try:
        import fastembed  # noqa: F401
    except Exception as error:
        engine.send((str(error) or type(error).__name__).partition("\n")[0][:300])
    else:
        engine.send("")


if __name__ == "__main__":
    main()
