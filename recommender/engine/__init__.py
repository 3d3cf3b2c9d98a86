"""Arrays in, arrays out: no Django, files, network or clock."""
