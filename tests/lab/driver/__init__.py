"""Runs real MPI jobs and holds the doctor's word against them."""
