"""Reading, matching and comparing answers. Plain functions over values."""
