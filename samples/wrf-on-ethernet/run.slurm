#!/bin/bash
#SBATCH --job-name=wrf
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=32
#SBATCH --time=06:00:00

module purge
module load gcc/12.2.0 openmpi/4.1.4 netcdf-fortran/4.6.0

ulimit -s unlimited
export UCX_TLS=rc,sm

mpirun --mca pml ucx -np 128 ./wrf.exe
