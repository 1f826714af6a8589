def view() -> None:
    pass
