#include "commands/read/verify.h"

#include "rows/sort.h"
#include "store/reader.h"

namespace mh {
namespace {

// Takes versions by key and start.
class Verifier {
public:
    Verifier(const Table &table, const ResultSet &results)
        : table_(table),
          layout_(table.layout),
          results_(results),
          key_json_(table.shape, table.key.columns()),
          key_codec_(table.shape, table.key.columns(), Toast::keep),
          key_(table.shape.new_row()) {}

    void check(const Row &version, bool current) {
        if (held_key_.empty() || table_.key.compare(key_, version) != 0)
            start_key(version);
        current_rows_ += current;
        if (!layout_.has(valid_to_stamp))
            return;

        const Period period = {layout_.start_of(version), layout_.end_of(version), current};
        if (layout_.has(current_stamp) && current != (period.end == never))
            report("flag disagrees with period",
                   psprintf("The version for %s is marked as %s.", show(period), current ? "current" : "closed"));
        if (!layout_.has(valid_from_stamp))
            return;
        if (version.nulls[layout_.column(valid_from_stamp)])
            return report("period without a start", psprintf("%s is NULL.", layout_.quoted(valid_from_stamp)));
        if (period.end < period.start)
            return report("inverted period", psprintf("%s ends before it starts.", show(period)));
        if (period.end == period.start)
            return;
        // Two current rows always overlap, and are reported as what they are.
        if (period.start < latest_.end && !(current && latest_.current))
            report("overlapping periods", psprintf("%s overlaps %s.", show(latest_), show(period)));
        if (period.end > latest_.end)
            latest_ = period;
    }

    void end_key() const {
        if (current_rows_ > 1)
            report("two current rows", psprintf("The key has " INT64_FORMAT " current rows.", current_rows_));
    }

private:
    struct Period {
        Moment start = DT_NOBEGIN;
        Moment end = DT_NOBEGIN;
        bool current = false;
    };

    void start_key(const Row &version) {
        end_key();
        held_key_.clear();
        key_codec_.unpack(key_codec_.pack(version, held_key_), key_);
        current_rows_ = 0;
        latest_ = {};
    }

    const char *show(const Period &period) const {
        return psprintf("[%s, %s)", layout_.period().show(period.start),
                        period.end == never ? "open" : layout_.period().show(period.end));
    }

    void report(const char *problem, const char *detail) const {
        std::array values = {CStringGetTextDatum(problem), key_json_(key_), CStringGetTextDatum(detail)};
        std::array<bool, 3> nulls{};
        results_.add({values.data(), nulls.data()});
    }

    const Table &table_;
    const Layout &layout_;
    const ResultSet &results_;
    JsonObject key_json_;
    RowCodec key_codec_;
    RowBlock held_key_;
    Row key_;
    int64 current_rows_ = 0;
    Period latest_;  // the one that reaches furthest
};

}  // namespace

void verify_history(Oid target, const ResultSet &results) {
    const Table &table = table_for_reading(target);
    Array<int> columns(table.key.columns());
    columns.append(table.layout.columns({valid_from_stamp}));
    const size_t sorted_columns = columns.size();
    columns.append(table.layout.columns({valid_to_stamp}));
    Packing packing = {{.table = table.oid}, {}};
    packing.rule.marks[Mark::is_current] = static_cast<int>(columns.size());
    for (const int column : columns)
        packing.columns.push({column, static_cast<int>(packing.columns.size()), Toast::fetch});

    Statement statement(psprintf("SELECT %s, (%s) IS TRUE FROM %s", table.shape.list(columns),
                                 table.layout.current_sql(), table.sql_name()));
    Packer packer(table.shape, statement.without_jit().describe(), packing);
    RowSort versions(table.shape, packer.codec(), sorted_columns, budget::whole.bytes());
    read_packed(statement, packer, true, [&](PackedRows rows) {
        for (const PackedRow &row : rows)
            versions.add(row);
    });

    Verifier verifier(table, results);
    const Row version = table.shape.new_row();
    const Scratch scratch;
    while (const PackedRow *packed = versions.next()) {
        CHECK_FOR_INTERRUPTS();
        packer.codec().unpack(*packed, version);
        scratch.use([&] { verifier.check(version, packed->marks.has(Mark::is_current)); });
    }
    verifier.end_key();
}

}  // namespace mh
