// A library of headers that no list of ours knows.
#pragma once

#include <vector>

namespace gridlib
{
struct Grid {
    std::vector<char> cells;
    explicit Grid(std::size_t count) : cells(count)
    {
    }
};
} // namespace gridlib
