// One of the suite's checks, which CMakeLists.txt builds against headers with a fault planted.

#include "support/recipe.hpp"

namespace test {
namespace {

TEST(Planted, Scan) { check_lengths<recipe<0, affine, compose>>(33); }

}  // namespace
}  // namespace test
