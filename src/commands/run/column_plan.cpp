#include "commands/run/column_plan.h"

namespace mh {
namespace {

// For each source column, the target column of its name. Exact matches go first.
std::span<int> match_columns(const Shape &shape, const Source &source) {
    const auto matches = make_zeroed<int>(source.width());
    const auto taken_by = make_zeroed<const char *>(shape.width());
    const auto take = [&](int position, int column) {
        matches[position] = column;
        if (column == no_column)
            return;
        if (taken_by[column])
            ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                    errmsg("source has more than one column for \"%s\"", shape.name(column)),
                    errdetail("Both \"%s\" and \"%s\" match it.", taken_by[column], source.name(position)),
                    errhint("Select only one of them."));
        taken_by[column] = source.name(position);
    };
    for (int position = 0; position < source.width(); ++position)
        take(position, position == source.snapshot_position() ? no_column : shape.find_exactly(source.name(position)));

    Array<const char *> left_over;
    for (int column = 0; column < shape.width(); ++column)
        left_over.push(taken_by[column] ? nullptr : shape.name(column));
    for (int position = 0; position < source.width(); ++position)
        if (matches[position] == no_column && position != source.snapshot_position())
            take(position, match_name(left_over, source.name(position)));
    return matches;
}

const char *source_names(const Source &source, Columns positions) {
    return join(positions, ", ", [&](int position) {
        // It comes with the header of a spreadsheet's file, and cannot be seen.
        constexpr const char *byte_order_mark = "\xEF\xBB\xBF";
        const char *name = source.name(position);
        const bool marked = starts_with(name, byte_order_mark);
        return psprintf("\"%s\"%s", name, marked ? " (which starts with a byte order mark)" : "");
    });
}

void require_provided(const Table &table, const Source &source, const ColumnPlan &plan, Columns columns,
                      const char *purpose) {
    for (const int column : columns) {
        if (contains(plan.in_source, column))
            continue;
        Array<int> all;
        for (int position = 0; position < source.width(); ++position)
            all.push(position);
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("source lacks column \"%s\", which %s of table \"%s\"", table.shape.name(column), purpose,
                       table.name),
                errdetail("The source's columns are: %s.", source_names(source, all)),
                errhint("Columns match by name. Add it to the source, or rename one with AS."));
    }
}

Array<int> add_columns(const Table &table, const Source &source, Columns positions) {
    require_owner(table.oid);
    const char *additions = join(positions, ", ", [&](int position) {
        const auto &column = source[position];
        const int namesake = table.shape.find(source.name(position));
        if (contains(table.layout.all_columns(), namesake))
            ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                    errmsg("cannot add source column \"%s\" to table \"%s\"", source.name(position), table.name),
                    errdetail("\"%s\" is one of the table's history columns.", table.shape.name(namesake)),
                    errhint("Rename it with AS, or leave it out of the source."));
        const bool own_collation = column.attcollation && column.attcollation != get_typcollation(column.atttypid);
        return psprintf("ADD COLUMN %s %s%s", quote_identifier(source.name(position)),
                        format_type_with_typemod(column.atttypid, column.atttypmod),
                        collate_clause(own_collation ? column.attcollation : InvalidOid));
    });
    run_ddl({table.oid}, [&] { return psprintf("ALTER TABLE %s %s", table.sql_name(), additions); });
    Array<int> added;
    for (const int position : positions)
        added.push(get_attnum(table.oid, source.name(position)) - 1);
    return added;
}

}  // namespace

ColumnPlan::ColumnPlan(const Table &table, const Source &source, const RunArguments &arguments) {
    const auto positions = make_zeroed<int>(table.shape.width());
    std::ranges::iota(positions, PackedColumn::first_null_position);
    const std::span<int> matches = match_columns(table.shape, source);
    for (int position = 0; position < source.width(); ++position) {
        const int column = matches[position];
        if (column == no_column || contains(table.layout.all_columns(), column)) {
            if (!source.is_read_by_delete_when(position) && position != source.snapshot_position())
                extra.push(position);
        } else if (!table.shape[column].attgenerated) {
            positions[column] = position;
        }
    }
    const int inferred = table.inferred.column();
    in_source = columns_where(table.data_columns, [&](int column) { return positions[column] < source.width(); });
    const bool needs_order = !arguments.restate && !contains(in_source, inferred);
    require_provided(table, source, *this, table.key.columns(), "is part of the key");
    if (needs_order)
        require_provided(table, source, *this, table.order.columns(), "orders the rows");

    for (const int column : table.data_columns) {
        const bool becomes_null = arguments.absent_columns == AbsentColumns::null &&
                                  !contains(table.fresh_columns, column) && !contains(table.order.columns(), column);
        (positions[column] < source.width() || becomes_null || column == inferred ? provided : absent).push(column);
    }

    const int dated_by = table.registration.dated_by;
    const Array<int> identifying =
        concatenated({table.position_columns, std::array{contains(provided, dated_by) ? dated_by : no_column}});
    packing.rule = source.rule();
    packing.rule.table = table.oid;
    packing.rule.key_width = table.key.columns().size();
    packing.rule.required_order =
        table.kind == Kind::events ? table.order.columns().size() : size_t{needs_order && table.requires_order()};
    packing.rule.identifying_width = identifying.size();
    packing.rule.skip_nulls = arguments.skip_nulls;
    packing.rule.sent =
        table.kind == Kind::events || arguments.snapshot_column ? Sent::values : Sent::values_and_fingerprint;
    for (const int column : concatenated({identifying, provided})) {
        if (column == inferred && !contains(in_source, column))
            continue;
        // A row that is set aside as unchanged must still be able to win against its duplicates.
        const bool decides_duplicates =
            arguments.duplicates == Duplicates::last && contains(table.order.columns(), column);
        const bool compared =
            contains(provided, column) && (decides_duplicates || !contains(table.registration.untracked, column));
        packing.columns.push({column, positions[column], Toast::fetch, compared});
    }
}

Array<int> settle_extra_columns(const Table &table, const Source &source, const ColumnPlan &plan, ExtraColumns policy) {
    if (plan.extra.empty() || policy == ExtraColumns::ignore)
        return {};
    if (policy == ExtraColumns::error)
        ereport(
            ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
            errmsg_plural("source column %s is not a data column of table \"%s\"",
                          "source columns %s are not data columns of table \"%s\"", plan.extra.size(),
                          source_names(source, plan.extra), table.name),
            plan.absent.empty() ? 0 : errdetail("The source lacks the table's (%s).", table.shape.list(plan.absent)),
            errhint("%s extra_columns => 'ignore' or extra_columns => 'add', or select the columns that you need.",
                    plan.absent.empty() ? "Use" : "If a name is misspelt, rename it with AS. Otherwise use"));
    return add_columns(table, source, plan.extra);
}

}  // namespace mh
