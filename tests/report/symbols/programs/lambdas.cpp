// Each allocating line ends with the name that a report must give its function.
#include <cstdlib>
#include <functional>
#include <string>

static void *volatile kept;
// The second store keeps the call from becoming a jump.
#define HOLD() (kept = std::malloc(1 << 20), kept = nullptr)

namespace shop
{
inline namespace __2
{
template <class T> struct Cart {
    std::string fill()
    {
        HOLD(); // shop::Cart::fill
        auto add = [] {
            HOLD(); // shop::Cart::fill::{lambda}
        };
        add();
        return "";
    }
};
} // namespace __2

namespace
{
struct Till {
    void operator()()
    {
        HOLD(); // shop::Till::operator()
    }
};
} // namespace

static void restock()
{
    HOLD(); // shop::restock
}
} // namespace shop

int main()
{
    auto generic = [](auto) {
        auto nested = [] {
            HOLD(); // main::{lambda}::{lambda}
        };
        nested();
    };
    generic(1);
    std::function<void()> stored = [] {
        HOLD(); // main::{lambda}
    };
    stored();
    shop::Cart<long>().fill();
    shop::Till()();
    shop::restock();
}
