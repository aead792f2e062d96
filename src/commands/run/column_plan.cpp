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
        take(position, shape.find_exactly(source.name(position)));

    Array<const char *> left_over;
    for (int column = 0; column < shape.width(); ++column)
        left_over.push(taken_by[column] ? nullptr : shape.name(column));
    for (int position = 0; position < source.width(); ++position)
        if (matches[position] == no_column)
            take(position, match_name(left_over, source.name(position)));
    return matches;
}

const char *source_names(const Source &source, Columns positions) {
    return join(positions, ", ", [&](int position) {
        // It comes with the header of a spreadsheet's file, and cannot be seen.
        constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
        const char *name = source.name(position);
        const bool marked = strncmp(name, byte_order_mark.data(), byte_order_mark.size()) == 0;
        return psprintf("\"%s\"%s", name, marked ? " (which starts with a byte order mark)" : "");
    });
}

void require_provided(const Table &table, const Source &source, const ColumnPlan &plan, Columns columns,
                      const char *purpose) {
    for (const int column : columns) {
        if (plan.position_in_source[column] != no_column)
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

void add_columns(const Table &table, const Source &source, Columns positions) {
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
                        own_collation ? psprintf(" COLLATE %s", generate_collation_name(column.attcollation)) : "");
    });
    Statement(psprintf("ALTER TABLE %s %s", table.sql_name(), additions)).run();
}

}  // namespace

ColumnPlan::ColumnPlan(const Table &table, const Source &source)
    : position_in_source(make_zeroed<int>(table.shape.width())) {
    std::ranges::fill(position_in_source, no_column);
    const std::span<int> matches = match_columns(table.shape, source);
    for (int position = 0; position < source.width(); ++position) {
        const int column = matches[position];
        if (column == no_column || contains(table.layout.all_columns(), column)) {
            if (!source.is_read_by_delete_when(position))
                extra.push(position);
        } else if (!table.shape[column].attgenerated) {
            position_in_source[column] = position;
        }
    }
    require_provided(table, source, *this, table.key.columns(), "is part of the key");
    require_provided(table, source, *this, table.order.columns(), "orders the rows");

    key_first.append(table.key.columns());
    key_first.append(table.order.columns());
    for (const int column : table.data_columns) {
        if (position_in_source[column] != no_column) {
            provided.push(column);
            if (!contains(table.key.columns(), column) && !contains(table.order.columns(), column))
                key_first.push(column);
            continue;
        }
        absent.push(column);
        if (table.registration.history && !contains(table.fresh_columns, column))
            carried.push(column);
    }
}

void settle_extra_columns(const Table &table, const Source &source, const ColumnPlan &plan, ExtraColumns policy) {
    if (plan.extra.empty() || policy == ExtraColumns::ignore)
        return;
    if (policy == ExtraColumns::error)
        ereport(
            ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
            errmsg_plural("source column %s is not a data column of table \"%s\"",
                          "source columns %s are not data columns of table \"%s\"", plan.extra.size(),
                          source_names(source, plan.extra), table.name),
            plan.absent.empty() ? 0 : errdetail("The source lacks the table's (%s).", table.shape.list(plan.absent)),
            errhint("%s extra_columns => 'ignore' or extra_columns => 'add', or select the columns that you need.",
                    plan.absent.empty() ? "Use" : "If a name is misspelt, rename it with AS. Otherwise use"));
    add_columns(table, source, plan.extra);
}

}  // namespace mh
