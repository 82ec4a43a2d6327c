#include "gridlib/grid.h"

#include <cstdlib>

void *volatile kept;

int main()
{
    gridlib::Grid fine(8 << 20);
    gridlib::Grid coarse(4 << 20);
    kept = malloc(2 << 20);
    kept = malloc(1 << 20);
}
