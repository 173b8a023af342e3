import click


@click.group()
def enron() -> None:
    """To be written."""
