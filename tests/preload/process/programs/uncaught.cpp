/* Ends by an exception that nobody catches. */
#include <stdexcept>

int main() // NOLINT(bugprone-exception-escape)
{
    throw std::runtime_error("nobody catches this");
}
