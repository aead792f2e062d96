#include "commands/run/source.h"

#include "query/fragments.h"

namespace mh {
namespace {

const char *source_sql(const RunArguments &arguments) {
    if (!arguments.delete_when)
        return source_query(arguments.source);
    const char *from_item = source_as_from_item(arguments.source);
    return psprintf("SELECT *, %s IS TRUE FROM %s",
                    checked_condition("delete_when", arguments.delete_when, from_item, arguments.params), from_item);
}

}  // namespace

Source::Source(const RunArguments &arguments)
    : has_delete_when_(arguments.delete_when != nullptr), statement_(source_sql(arguments)) {
    List *statements = statement_.with_texts(arguments.params).prepare();
    if (list_length(statements) != 1)
        refuse_source();
    const auto *prepared = static_cast<CachedPlanSource *>(linitial(statements));
    check_single_select(prepared->raw_parse_tree);
    // Rules on the tables of a data-modifying WITH can add queries.
    const auto *query = list_length(prepared->query_list) == 1 ? linitial_node(Query, prepared->query_list) : nullptr;
    if (!query || query->hasModifyingCTE || query->rowMarks)
        refuse_source();

    descriptor_ = CreateTupleDescCopy(prepared->resultDesc);
    width_ = descriptor_->natts - (has_delete_when_ ? 1 : 0);
    if (!has_delete_when_)
        return;
    List *columns = pull_vars_of_level(reinterpret_cast<Node *>(llast_node(TargetEntry, query->targetList)->expr), 0);
    for (int position = 0; position < list_length(columns); ++position)
        read_by_delete_when_.push(list_nth_node(Var, columns, position)->varattno - 1);
}

}  // namespace mh
