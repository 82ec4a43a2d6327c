// Each node owns itself, in a loop that is over in a few hundredths of a second.
#include "planted.h"

#include <memory>

struct Node {
    std::shared_ptr<Node> self;
    char payload[30000];
};

MAIN
{
    for (int i = 0; i < 4000; i++) {
        auto node = std::make_shared<Node>(); // cause
        node->self = IS_MENDED ? nullptr : node;
    }
}
