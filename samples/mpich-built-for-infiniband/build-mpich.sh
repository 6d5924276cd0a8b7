#!/bin/bash
set -e
tar xf mpich-3.2.1.tar.gz
cd mpich-3.2.1
./configure --prefix=/apps/mpich/3.2.1 --enable-fortran=all \
    --with-device=ch3:nemesis:mxm --with-mxm=/opt/mellanox/mxm
make -j 8
make install
