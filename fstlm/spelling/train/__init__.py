"""Making correctors: building, adapting, tuning and measuring them."""
