"""Language server and checker for the Huoban protocol."""

__version__ = "0.4.0"
