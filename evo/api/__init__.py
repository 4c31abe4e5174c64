"""The public functions, which join the layers below. The CLI calls nothing else."""
