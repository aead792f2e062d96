// How far the code reaches that evaluating an expression, or handling a value of a type, can run. Labels are not
// enough to tell: a function in SQL or a procedural language can query tables and start subtransactions whatever it is
// declared to be. So only what is listed here counts as known.
#pragma once

#include "base/memory.h"

namespace mh {

// In rising order.
enum class Reach {
    arguments,  // compiled code that runs alike in any process, in parallel mode, and whatever the tables hold
    session,    // also nextval() and random()
    unknown
};

// The farthest reach of all that is added.
class ReachOf {
public:
    // An expression, a list of them, or null. It must not be simplified, which would hide the calls that were made.
    ReachOf &expression(const void *node);
    // The same, in a pg_node_tree column of a cached catalog row.
    ReachOf &stored_expression(int cache, Oid key, AttrNumber column);
    // Its input and output, order, hash, checks and cast to json, and those of all that it is made of.
    ReachOf &type(Oid oid);
    ReachOf &function(Oid function);

    bool is_within(Reach limit) const { return reach_ <= limit; }
    // Whether to_jsonb() would call such a cast for a value of one of the types.
    bool has_json_cast() const { return has_json_cast_; }

private:
    static bool visit(Node *node, void *self);
    void add_domain_checks(Oid domain);

    Reach reach_ = Reach::arguments;
    bool has_json_cast_ = false;
    Array<Oid> types_;
};

}  // namespace mh
