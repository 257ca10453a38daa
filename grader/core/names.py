"""Long sets of names, written compactly."""


def parse_names(text: str) -> frozenset[str]:
    return frozenset(text.split())
