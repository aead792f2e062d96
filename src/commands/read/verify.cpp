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

    void check(const Row &version) {
        if (held_key_.empty() || table_.key.compare(key_, version) != 0)
            start_key(version);
        const Stamps stamps = layout_.read(version);
        current_rows_ += stamps.current;
        if (layout_.period.has_end())
            check_period(version, stamps);
        if (!layout_.traces_runs() || (!stamps.current && version.nulls[layout_.column(closed_run_stamp)]))
            return;
        if (!stamps.current && stamps.closed_run < stamps.run)
            report("contradictory run ids",
                   psprintf("A version of run " INT64_FORMAT " was closed by run " INT64_FORMAT ".", stamps.run,
                            stamps.closed_run));
        // A version that a late event cuts short keeps its run id.
        else if (table_.kind != Kind::events && (stamps.current || stamps.closed_run > stamps.run))
            terms_.push({stamps.run, stamps.current ? PG_INT64_MAX : stamps.closed_run});
    }

    void end_key() {
        if (current_rows_ > 1)
            report("two current rows", psprintf("The key has " INT64_FORMAT " current rows.", current_rows_));
        std::ranges::sort(terms_);
        for (size_t index = 1; index < terms_.size(); ++index) {
            const auto [opened, closed] = terms_[index];
            const int64 earlier_closed = terms_[index - 1].second;
            if (opened < earlier_closed && !(closed == PG_INT64_MAX && earlier_closed == PG_INT64_MAX))
                return report("contradictory run ids",
                              psprintf("Two versions were current after run " INT64_FORMAT ".", opened));
        }
    }

private:
    void check_period(const Row &version, const Stamps &stamps) {
        const Period &period = layout_.period;
        const Span &span = stamps.span;
        if (layout_.current.exists() && stamps.current != (span.end == never))
            report("flag disagrees with period", psprintf("The version for %s is marked as %s.", period.show(span),
                                                          stamps.current ? "current" : "closed"));
        if (!period.has_start())
            return;
        if (version.nulls[period.start_column()])
            return report("period without a start", psprintf("%s is NULL.", layout_.quoted(valid_from_stamp)));
        if (span.end < span.start)
            return report("inverted period", psprintf("%s ends before it starts.", period.show(span)));
        if (span.empty())
            return;
        // Two current rows always overlap, and are reported as what they are.
        if (furthest_ && span.start < furthest_->span.end && !(stamps.current && furthest_->current))
            report("overlapping periods", psprintf("%s overlaps %s.", period.show(furthest_->span), period.show(span)));
        if (!furthest_ || span.end > furthest_->span.end)
            furthest_ = stamps;
    }

    void start_key(const Row &version) {
        end_key();
        held_key_.clear();
        key_codec_.unpack(key_codec_.pack(version, held_key_), key_);
        current_rows_ = 0;
        furthest_.reset();
        terms_.clear();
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
    std::optional<Stamps> furthest_;        // the version that ends last
    Array<std::pair<int64, int64>> terms_;  // from which run to which each version was current
};

}  // namespace

void verify_history(Oid target, const ResultSet &results) {
    const Table &table = table_for_reading(target);
    const Array<int> sorted = concatenated({table.key.columns(), table.layout.columns({valid_from_stamp})});
    const Array<int> columns =
        concatenated({sorted, table.layout.columns({valid_to_stamp, current_stamp, run_stamp, closed_run_stamp})});
    Packing packing = {{.table = table.oid}, {}};
    for (const int column : columns)
        packing.columns.push({column, static_cast<int>(packing.columns.size()), Toast::fetch});

    Statement statement = table.statement(psprintf("SELECT %s FROM %s", table.shape.list(columns), table.sql_name()));
    Packer packer(table.shape, statement.without_jit().describe(), packing);
    RowSort versions(table.shape, packer.codec(), sorted.size(), budget::whole.bytes());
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
        scratch.use([&] { verifier.check(version); });
    }
    verifier.end_key();
}

}  // namespace mh
