"""What people see: progress, tables, plots, animations and HTML. The home of matplotlib."""
