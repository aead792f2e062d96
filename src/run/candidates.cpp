#include "run/candidates.h"

#include "base/settings.h"
#include "table/lookup.h"

namespace mh {
namespace {

// So many rows are always cheap to look up, and show how the source's values are stored.
constexpr int64 small_batch = 100;
// Looking up a key costs about as much as scanning this many rows.
constexpr double rows_per_lookup = 12;

}  // namespace

Candidates::Candidates(RunState &run)
    : incoming(run.table.shape, run.source_codec, run.table.key.columns().size() + run.table.order.columns().size(),
               memory_share(6)),
      stored(run.table.shape, run.stored_codec, run.table.key.columns().size(), memory_share(4)),
      run_(run),
      table_(run.table),
      hashes_keys_(run.table.key_hash.possible()),
      waiting_(memory_share(2)) {}

void Candidates::add(const Row &row, uint64 place, uint64 flags) {
    take(chosen_ ? run_.source_codec.pack(row, batch_, place, flags)
                 : waiting_.add(run_.source_codec, row, place, flags),
         row);
}

void Candidates::add(HeapTuple tuple, const Row &key, uint64 place) {
    take(run_.source_codec.pack(tuple, batch_, place), key);
}

void Candidates::take(PackedRow &packed, const Row &key) {
    if (hashes_keys_)
        packed.key_hash = table_.key_hash(key);
    const auto rows_read = static_cast<int64>(packed.tag);
    if (!chosen_) {
        if (rows_read > small_batch && is_worth_a_scan(rows_read))
            in_context(owner_, [&] { choose(true); });
    } else if (batch_.count() == Filter::batch_size || batch_.size() > size_t{64} * 1024) {
        sift(batch_);
        batch_.clear();
    }
}

bool Candidates::is_worth_a_scan(int64 rows_read) {
    if (!most_lookups_) {
        const bool needs_all = run_.missing != Missing::keep && !run_.arguments.scope;
        if (needs_all || settings::find_rows == settings::find_by_scan || !current_rows_can_be_looked_up(run_.target))
            most_lookups_ = -1;
        else if (settings::find_rows == settings::find_by_lookup)
            most_lookups_ = HUGE_VAL;
        else
            most_lookups_ = rows_read > small_batch ? run_.target.estimate_rows() / rows_per_lookup : small_batch;
    }
    return static_cast<double>(rows_read) > *most_lookups_;
}

void Candidates::choose(bool scan_all) {
    chosen_ = true;
    stored_is_complete = scan_all;
    const char *current = table_.layout.current_sql();
    const char *scope = run_.missing == Missing::keep ? nullptr : run_.arguments.scope;
    if (scan_all)
        scan_stored(current, scope);
    else if (scope)
        scan_stored(psprintf("%s AND %s", current, scope), nullptr);

    run_.target.progress.spilled |= waiting_.spilled();
    while (const RowBlock *rows = waiting_.next_block())
        sift(*rows);
}

// Without a `scope`, all the rows that meet `condition` are in scope.
void Candidates::scan_stored(const char *condition, const char *scope) {
    Target &target = run_.target;
    target.progress.enter(Phase::scanning);
    target.progress.scanned = stored_is_complete;
    const Columns columns = hashes_keys_ ? run_.source_codec.columns() : run_.stored_codec.columns();
    Statement statement(psprintf("SELECT %s, %s%s FROM %s WHERE %s", target.location_sql(), table_.shape.list(columns),
                                 scope ? psprintf(", %s IS TRUE", scope) : "", table_.sql_name, condition));
    statement.with_texts(run_.arguments.params).simple().in_parallel();

    const RowCodec codec = run_.source_codec.imitation();
    Filter *filter = hashes_keys_ ? make<Filter>(memory_share(11)) : nullptr;
    const size_t scope_position = target.location_width() + columns.size();
    const bool can_be_missing = run_.missing != Missing::keep;
    int64 rows = 0;
    target.read(statement, columns, [&](const Row &row, Location location, const Row &result) {
        const bool is_in_scope = can_be_missing && (!scope || DatumGetBool(result.values[scope_position]));
        const uint64 flags = is_in_scope ? in_scope : RowFlag{};
        run_.rows_in_scope += is_in_scope;
        ++rows;
        if (!filter)
            return stored.add(row, location, flags);
        PackedRow &packed = codec.pack(row, batch_, location, flags);
        packed.key_hash = table_.key_hash(row);
        filter->remember(packed);
        batch_.clear();
    });
    target.progress.rows_scanned = rows;

    if (filter && rows > 0) {
        filter_ = filter;
        filter->seal();
        const size_t left = memory_share(16) - std::min(filter->memory_used(), memory_share(12));
        incoming.limit_memory(std::min(memory_share(6), left / 2));
        stored.limit_memory(std::min(memory_share(4), left / 3));
    }
    target.progress.enter(Phase::reading);
}

void Candidates::sift(const RowBlock &rows) {
    const auto pass = [&](const PackedRow &row) { incoming.add(row); };
    if (filter_)
        return filter_->sift(rows, pass);
    for (const PackedRow &row : rows)
        pass(row);
}

void Candidates::finish() {
    if (!chosen_)
        choose(is_worth_a_scan(run_.target.progress.rows_read()));
    sift(batch_);
    run_.target.progress.enter(Phase::matching);
    if (filter_)
        fetch_nominated();
}

void Candidates::fetch_nominated() {
    Target &target = run_.target;
    // One part nominates in the order of the scan; several would each go through the whole table.
    const RowCodec no_columns(table_.shape, {}, Toast::keep);
    RowSort by_location(table_.shape, no_columns, 0, memory_share(1));
    const Scratch scratch;
    const auto fetch = [&](Location location, uint64 flags) {
        scratch.use([&] { stored.add(target.fetch(location), location, flags); });
    };
    const auto nominate = [&](Location location, uint64 flags) {
        filter_->spilled() ? by_location.add(Row{}, location, flags) : fetch(location, flags);
    };
    run_.logged.counts[Action::unchanged] +=
        filter_->finish([&](const PackedRow &row) { incoming.add(row); }, nominate);
    while (const PackedRow *row = by_location.next())
        fetch(row->tag, row->flags);
    target.progress.spilled |= filter_->spilled();
}

}  // namespace mh
