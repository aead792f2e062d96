#include "store/writer.h"

#include "base/budget.h"

namespace mh {
namespace {

const char *verb(CmdType operation) {
    return operation == CMD_INSERT ? "insert" : operation == CMD_UPDATE ? "update" : "delete";
}

[[noreturn]] void raise_skipped(const Table &table, CmdType operation, const char *detail) {
    ereport(ERROR, errcode(ERRCODE_TRIGGERED_ACTION_EXCEPTION),
            errmsg("a trigger, rule or row security policy skipped a write to table \"%s\"", table.name),
            errdetail("%s", detail),
            errhint("A run happens whole or not at all. Let the %s through, or leave those rows out of the source and "
                    "the scope.",
                    verb(operation)));
}

bool is_enabled(const RewriteRule &rule) {
    const bool in_replica = SessionReplicationRole == SESSION_REPLICATION_ROLE_REPLICA;
    return rule.enabled == RULE_FIRES_ALWAYS ||
           rule.enabled == (in_replica ? RULE_FIRES_ON_REPLICA : RULE_FIRES_ON_ORIGIN);
}

Datum array_of(const Array<Datum> &values, Oid type) {
    const TypeCacheEntry *element = lookup_type_cache(type, 0);
    return PointerGetDatum(construct_array(values.begin(), static_cast<int>(values.size()), type, element->typlen,
                                           element->typbyval, element->typalign));
}

// Such a rule reports its own rows as ours, so counting would not notice.
void refuse_replacing_rule(const Target &target, CmdType operation) {
    const RuleLock *rules = target.relation->rd_rules;
    for (int position = 0; rules && position < rules->numLocks; ++position) {
        const RewriteRule &rule = *rules->rules[position];
        if (rule.event == operation && rule.isInstead && !rule.qual && is_enabled(rule))
            raise_skipped(target.table, operation, "The table has a DO INSTEAD rule.");
    }
}

// Writes a step in chunks, one statement each. Its input has the assigned columns, then the row's address and number.
class SqlWriter {
public:
    SqlWriter(Target &target, const WriteStep &step)
        : target_(target),
          table_(target.table),
          step_(step),
          address_(static_cast<int>(step.assigned.size())),
          input_(describe_input()),
          row_(table_.shape.new_row()) {}

    void write_all() {
        const size_t chunk_bytes = std::min(budget::batch.bytes(), 2uz * 1024 * 1024);
        while (const PackedRow *row = step_.next()) {
            chunk_.add(*row);
            if (chunk_.size() >= chunk_bytes)
                scratch_.use([&] { write_chunk(); });
        }
        if (!chunk_.empty())
            write_chunk();
        input_.release();
    }

private:
    TupleDesc describe_input() const {
        TupleDesc descriptor = table_.shape.describe(step_.assigned, 3);
        AttrNumber number = 0;
        for (const int column : step_.assigned) {
            ++number;
            // Unlike source values, ours have not been checked against a domain yet.
            if (contains(table_.layout.all_columns(), column))
                TupleDescInitEntry(descriptor, number, "", getBaseType(table_.shape[column].atttypid), -1, 0);
        }
        for (const Oid type : {TIDOID, OIDOID, INT4OID})
            TupleDescInitEntry(descriptor, ++number, "", type, -1, 0);
        return descriptor;
    }

    const char *stored_columns() const {
        return join(table_.data_columns, ", ",
                    [&](int column) { return psprintf("t.%s", table_.shape.quoted(column)); });
    }

    const char *insert_sql() const {
        int position = 0;
        return psprintf("INSERT INTO %s AS t (%s)%s SELECT %s FROM %s%s", table_.sql_name(),
                        table_.shape.list(step_.assigned), step_.restores ? " OVERRIDING SYSTEM VALUE" : "",
                        join(step_.assigned, ", ", [&](int) { return psprintf("c%d", position++); }), InputRows::name,
                        step_.written ? psprintf(" RETURNING %s", stored_columns()) : "");
    }

    // $1 has the ctids. Each partition of $2 gets only its own, from its position in $3 to that in $4.
    const char *ctid_condition() const {
        if (step_.in_given_order)
            return "true";
        const char *partition = "[pg_catalog.array_position($2, t.tableoid)]";
        return psprintf("t.ctid OPERATOR(pg_catalog.=) ANY ($1%s)",
                        table_.partitioned ? psprintf("[$3%s:$4%s]", partition, partition) : "");
    }

    void pass_ctids(Statement &statement, const Array<Datum> &ctids, std::span<const PackedRow *const> rows) const {
        statement.with(TIDARRAYOID, array_of(ctids, TIDOID));
        if (!table_.partitioned)
            return;
        Array<Datum> partitions;
        Array<Datum> firsts;
        Array<Datum> lasts;
        for (int position = 1; const PackedRow *row : rows) {
            Assert(position == 1 || rows[position - 2]->tag <= row->tag);
            const Datum partition = ObjectIdGetDatum(target_.partition_of(row->handle()));
            if (partitions.empty() || partitions.back() != partition) {
                partitions.push(partition);
                firsts.push(Int32GetDatum(position));
                lasts.push(0);
            }
            lasts.back() = Int32GetDatum(position++);
        }
        statement.with(OIDARRAYOID, array_of(partitions, OIDOID));
        statement.with(INT4ARRAYOID, array_of(firsts, INT4OID)).with(INT4ARRAYOID, array_of(lasts, INT4OID));
    }

    // The ctids find the rows. The join supplies their values, and drops a row that another transaction has replaced.
    const char *change_sql() const {
        int position = 0;
        const auto assignment = [&](int column) {
            return psprintf("%s = r.c%d", table_.shape.quoted(column), position++);
        };
        const char *command = step_.operation == CMD_DELETE ? psprintf("DELETE FROM %s AS t USING", table_.sql_name())
                                                            : psprintf("UPDATE %s AS t SET %s FROM", table_.sql_name(),
                                                                       join(step_.assigned, ", ", assignment));
        return psprintf(
            "%s %s AS r WHERE %s AND t.ctid OPERATOR(pg_catalog.=) r.c%d "
            "AND t.tableoid OPERATOR(pg_catalog.=) r.c%d%s",
            command, InputRows::name, ctid_condition(), address_, address_ + 1,
            step_.written ? psprintf(" RETURNING %s, r.c%d", stored_columns(), address_ + 2) : "");
    }

    void write_chunk() {
        const bool inserting = step_.operation == CMD_INSERT;
        Array<const PackedRow *> rows;
        Array<Datum> ctids;
        for (const PackedRow &packed : chunk_) {
            step_.codec.unpack(packed, row_);
            input_.row.gather(step_.assigned, row_);
            if (!inserting) {
                ctids.push(PointerGetDatum(make<ItemPointerData>(ctid_of(packed.handle()))));
                input_.row.set(address_, ctids[rows.size()]);
                input_.row.set(address_ + 1, ObjectIdGetDatum(target_.partition_of(packed.handle())));
                input_.row.set(address_ + 2, Int32GetDatum(static_cast<int32>(rows.size())));
            }
            input_.add();
            rows.push(&packed);
        }

        const Route by_ctid = {step_.in_given_order ? Route::by_ctid_in_order : Route::by_ctid, table_.oid};
        Statement statement(inserting ? insert_sql() : change_sql());
        statement.on(table_.oid, table_.shape)
            .reading(input_)
            .planned_once(*table_.plans, inserting ? Route{} : by_ctid);
        if (step_.written)
            statement.returning(table_.shape, table_.data_columns);
        if (step_.written && !inserting)
            statement.returning(INT4OID);
        if (!inserting && !step_.in_given_order)
            pass_ctids(statement, ctids, rows);
        size_t returned = 0;
        const uint64 written = statement.write([&](const Row &result) {
            row_.scatter(table_.data_columns, result, 0);
            step_.written(*rows[inserting ? returned++ : DatumGetInt32(result.values[table_.data_columns.size()])],
                          row_);
        });
        if (written != rows.size())
            raise_shortfall(rows, written);
        for (size_t row = 0; row < rows.size(); ++row)
            target_.progress.count_written();
        input_.clear();
        chunk_.clear();
    }

    [[noreturn]] void raise_shortfall(std::span<const PackedRow *const> rows, uint64 written) const {
        if (step_.operation != CMD_INSERT)
            for (const PackedRow *row : rows)
                if (target_.changed_by_others(row->handle()))
                    raise_concurrent_update(table_);
        raise_skipped(
            table_, step_.operation,
            psprintf("Rows to %s: %zu; written: " UINT64_FORMAT ".", verb(step_.operation), rows.size(), written));
    }

    Target &target_;
    const Table &table_;
    const WriteStep &step_;
    int address_;
    InputRows input_;
    Row row_;
    RowBlock chunk_;
    Scratch scratch_;
};

}  // namespace

void write_by_sql(Target &target, const WriteStep &step) {
    refuse_replacing_rule(target, step.operation);
    SqlWriter(target, step).write_all();
}

}  // namespace mh
