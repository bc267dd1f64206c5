"""What is reported of a valid fit, and how it compares with the data and with the truth."""
