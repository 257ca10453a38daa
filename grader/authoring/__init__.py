"""Commands for authors: `new`, `build` and `verify`."""
