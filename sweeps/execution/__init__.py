"""Running a sweep's units, on local workers or SLURM."""
