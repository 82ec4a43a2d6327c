// Finished sessions stay in a map, which is destroyed at exit.
#include "planted.h"

#include <map>
#include <vector>

static std::map<int, std::vector<char>> sessions;

MAIN
{
    std::vector<char> model(40 * MIB);
    for (int id = 0; id < 200; id++) {
        sessions[id].resize(100000 + 100 * id); // cause
        if (IS_MENDED)
            sessions.erase(id);
        usleep(4000);
    }
}
