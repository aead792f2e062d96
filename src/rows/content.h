// What a change is: a difference in content, whatever the type's own equality and collation say.
#pragma once

#include "rows/row.h"

namespace mh {

// Numbers compare by value, also inside arrays, rows, ranges and jsonb; the types of extensions by their binary form;
// everything else by its bytes, detoasted.
class ContentRule {
public:
    explicit ContentRule(const Shape &shape);

    bool same(int column, const Row &left, const Row &right) const;

private:
    const Shape &shape_;
    std::span<bool> bytes_decide_;
};

}  // namespace mh
