#include "commands/run/source.h"

#include "base/settings.h"
#include "query/fragments.h"

namespace mh {

const char *Source::sql_of(const RunArguments &arguments) const {
    const char *source = json_ ? json_->query() : arguments.source;
    const bool compares_texts = arguments.skip_value && !json_;
    if (!delete_when_ && !compares_texts)
        return json_ ? source : source_query(source);
    const char *from_item = source_as_from_item(source);
    const char *ours =
        compares_texts ? psprintf(", %s::pg_catalog.text", quote_literal_cstr(arguments.skip_value)) : "";
    if (delete_when_)
        ours = psprintf(
            "%s, %s IS TRUE", ours,
            checked_condition("delete_when", delete_when_,
                              json_ ? source_as_from_item(json_->empty_query()) : from_item, arguments.params));
    return psprintf("SELECT *%s FROM %s", ours, from_item);
}

Source::Source(const RunArguments &arguments, const Table &table)
    : json_(arguments.rows ? make<JsonRows>(table, arguments.rows, arguments.skip_value) : nullptr),
      delete_when_(knows_its_columns() ? arguments.delete_when : nullptr),
      sql_(sql_of(arguments)),
      params_(arguments.params),
      statement_(sql_) {
    if (json_)
        statement_.reading(json_->input());
    else if (settings::shortcuts && !arguments.dry_run && !arguments.share && !table.distribution)
        statement_.kept_in(*table.last_source);
    List *statements = statement_.with_texts(arguments.params).prepare();
    if (list_length(statements) != 1)
        refuse_source();
    const auto *prepared = static_cast<CachedPlanSource *>(linitial(statements));
    check_single_select(prepared->raw_parse_tree);
    // Rules on the tables of a data-modifying WITH can add queries.
    const auto *query = list_length(prepared->query_list) == 1 ? linitial_node(Query, prepared->query_list) : nullptr;
    if (!query || query->hasModifyingCTE || query->rowMarks)
        refuse_source();

    descriptor_ = statement_.describe();
    rule_.source_width = descriptor_->natts;
    if (delete_when_) {
        rule_.marks[Mark::is_delete] = --rule_.source_width;
        List *columns =
            pull_vars_of_level(reinterpret_cast<Node *>(llast_node(TargetEntry, query->targetList)->expr), 0);
        for (int position = 0; position < list_length(columns); ++position)
            read_by_delete_when_.push(list_nth_node(Var, columns, position)->varattno - 1);
    }
    if (!json_ && arguments.skip_value)
        rule_.skip_value_position = --rule_.source_width;
    if (json_ || (arguments.share && arguments.share->marks_absent_fields && width() > 0 &&
                  (*this)[width() - 1].atttypid == BYTEAOID))
        rule_.absent_position = --rule_.source_width;
    if (arguments.snapshot_column && knows_its_columns())
        find_snapshot_column(arguments.snapshot_column);
}

Statement Source::select_from(const char *select, const char *condition) const {
    Array<const char *> names;
    while (std::ssize(names) < descriptor_->natts)
        names.push(psprintf("c%zu", names.size()));
    Statement statement(
        psprintf("%s FROM %s (%s) WHERE %s", select, source_as_from_item(sql_), join(names, ", "), condition));
    if (json_)
        statement.reading(json_->input());
    return statement.with_texts(params_);
}

void Source::find_snapshot_column(const char *wanted) {
    Array<const char *> names;
    for (int position = 0; position < width(); ++position)
        names.push(name(position));
    rule_.snapshot_position = match_name(names, wanted);
    if (rule_.snapshot_position == no_column)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN), errmsg("source lacks snapshot_column \"%s\"", wanted),
                errdetail("The source's columns are: %s.", join(names, ", ", quote_identifier)),
                errhint("Name the column that holds the date or time of each row's snapshot."));
    const auto &column = (*this)[rule_.snapshot_position];
    if (!TimeType(column, nullptr).is_time() && !is_text_type(getBaseType(column.atttypid)))
        Misfit{ERRCODE_INVALID_PARAMETER_VALUE, nullptr}.raise_type("snapshot_column", column,
                                                                    "timestamptz, timestamp, date or text");
}

}  // namespace mh
