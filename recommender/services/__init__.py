"""Every write. Doors validate, then call these."""
