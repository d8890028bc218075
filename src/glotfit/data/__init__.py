"""Examples and corpora: reading, checking, splitting and writing them."""
