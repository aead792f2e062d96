#include "store/candidates.h"

#include "base/settings.h"
#include "store/heap/gate.h"
#include "store/lookup.h"
#include "store/scan.h"

namespace mh {
namespace {

// So many rows are always cheap to look up, and show how the source's values are stored.
constexpr int64 small_batch = 100;
// Looking up a key costs about as much as scanning this many rows.
constexpr double rows_per_lookup = 12;
// A tally goes through closed versions too. With more rows than this for each key, the index of current rows does
// better.
constexpr double rows_per_tallied_key = 8;

// Unless the key tells which partition has its rows, each is asked.
double indexes_per_lookup(const Target &target) {
    if (!target.table.partitioned)
        return 1;
    const PartitionKeyData *by = RelationGetPartitionKey(target.relation);
    const auto is_in_key = [&](AttrNumber number) { return contains(target.table.key.columns(), number - 1); };
    if (std::ranges::all_of(std::span(by->partattrs, by->partnatts), is_in_key))
        return 1;
    return std::max(1.0, static_cast<double>(members_of(target.table.oid, NoLock).size() - 1));
}

}  // namespace

Candidates::Candidates(Target &target, const Comparison &comparison)
    : incoming(target.table.shape, comparison.source_codec,
               target.table.key.columns().size() + target.table.order.columns().size(), budget::source_rows.bytes()),
      stored(target.table.shape, comparison.stored_codec, target.table.key.columns().size(),
             budget::stored_rows.bytes()),
      target_(target),
      comparison_(comparison),
      table_(target.table),
      waiting_(budget::undecided_rows.bytes()) {}

void Candidates::add(PackedRows rows) {
    if (chosen_)
        return sift(rows);
    for (const PackedRow &row : rows) {
        waiting_.add(row);
        ++rows_read_;
    }
    if (rows_read_ > small_batch && is_worth_a_scan())
        in_context(owner_, [&] { choose(true); });
}

bool Candidates::is_worth_a_scan() {
    if (!most_lookups_) {
        const bool needs_all = comparison_.finds_missing && !comparison_.scope;
        if (needs_all || settings::find_rows == settings::find_by_scan || !can_look_up(target_, table_.indexes.current))
            most_lookups_ = -1;
        else if (settings::find_rows == settings::find_by_lookup)
            most_lookups_ = HUGE_VAL;
        else
            most_lookups_ = rows_read_ > small_batch
                                ? target_.estimate_rows() / rows_per_lookup / indexes_per_lookup(target_)
                                : small_batch;
    }
    return static_cast<double>(rows_read_) > *most_lookups_;
}

void Candidates::choose(bool scan_all) {
    chosen_ = true;
    stored_is_complete = scan_all;
    const char *scope = comparison_.finds_missing ? comparison_.scope : nullptr;
    if (scan_all)
        scan_stored(comparison_.among, scope);
    else if (scope)
        scan_stored(psprintf("%s AND %s", comparison_.among, scope), nullptr);

    target_.progress.spilled |= waiting_.spilled();
    while (const RowBlock *rows = waiting_.next_block())
        sift(rows->rows());
}

// Whole rows if there is no filter. Otherwise each column is packed as the source's values have come so far, compressed
// or not, so that equal values give equal bytes without decompressing both sides.
Array<PackedColumn> Candidates::columns_to_scan(bool for_filter) const {
    Array<PackedColumn> columns;
    if (!for_filter) {
        for (const int column : comparison_.stored_codec.columns())
            columns.push({column, static_cast<int>(columns.size()), Toast::keep});
        return columns;
    }
    columns = only_compared(comparison_.source_packing.columns);
    for (PackedColumn &packed : columns)
        packed.toast = Toast::expand;
    const Row row = table_.shape.new_row();
    waiting_.for_each_in_memory([&](const PackedRow &sample) {
        comparison_.source_codec.unpack(sample, row);
        for (PackedColumn &packed : columns)
            if (table_.shape[packed.column].attlen == -1 && !row.nulls[packed.column] &&
                VARATT_IS_COMPRESSED(DatumGetPointer(row.values[packed.column])))
                packed.toast = Toast::fetch;
    });
    return columns;
}

// Without a `scope`, all the rows that meet `condition` are in scope.
void Candidates::scan_stored(const char *condition, const char *scope) {
    Target &target = target_;
    target.progress.enter(Phase::scanning);
    target.progress.scanned = stored_is_complete;
    Filter *filter =
        table_.hashes_keys && can_fetch_directly(target)
            ? make<Filter>(Fingerprinter(table_.shape, comparison_.source_packing.columns, comparison_.source_codec),
                           budget::filter.bytes())
            : nullptr;
    if (comparison_.finds_missing && comparison_.never_missing)
        scope = psprintf("%s AND (%s) IS NOT TRUE", scope ? scope : "true", comparison_.never_missing);
    Array<Marking> markings;
    if (scope)
        markings.push({Mark::in_scope, scope});
    if (comparison_.must_compare)
        markings.push({Mark::must_compare, comparison_.must_compare});
    const bool all_in_scope = comparison_.finds_missing && !scope;
    int64 rows = 0;
    const auto keep = [&](PackedRows block) {
        for (PackedRow &row : block) {
            row.marks.set(Mark::in_scope, all_in_scope);
            rows_in_scope += row.marks.has(Mark::in_scope);
            ++rows;
            if (!filter)
                stored.add(row);
        }
        if (filter)
            filter->remember(block);
    };
    scan_packed(target, columns_to_scan(filter != nullptr), condition, markings, comparison_.params, keep,
                filter ? Sent::fingerprint : Sent::values);
    target.progress.rows_scanned = rows;

    if (filter && rows > 0) {
        filter_ = filter;
        filter->seal();
        const size_t left = budget::whole.bytes() - std::min(filter->memory_used(), budget::filter.bytes());
        incoming.limit_memory(std::min(budget::source_rows.bytes(), left / 2));
        stored.limit_memory(std::min(budget::stored_rows.bytes(), left / 3));
    }
    target.progress.enter(Phase::reading);
}

bool Candidates::take_changes(TableSource &source, int64 &rows_read) {
    Assert(!chosen_ && rows_read_ == 0 && !comparison_.scope);
    const double stored_rows = target_.estimate_rows();
    const double most_stored_rows =
        source.expected_rows() *
        (comparison_.finds_missing ? rows_per_tallied_key * source.toast_factor() : rows_per_lookup);
    if (settings::find_rows != settings::find_automatically || comparison_.must_compare || stored_rows == 0 ||
        stored_rows > most_stored_rows)
        return false;
    Marks marks;
    marks.set(Mark::in_scope, comparison_.finds_missing);
    const std::optional<int64> passed_over = source.compare(
        comparison_.finds_missing, [&](PackedRows rows) { sift(rows); },
        [&](const Row &row, Handle handle) { stored.add(row, tag_of(handle), marks); });
    if (!passed_over)
        return false;
    chosen_ = stored_is_complete = target_.progress.scanned = true;
    unchanged = *passed_over;
    rows_in_scope = comparison_.finds_missing ? target_.progress.rows_scanned : 0;
    rows_read = unchanged + incoming.count();
    return true;
}

void Candidates::sift(PackedRows rows) {
    const auto pass = [&](const PackedRow &row) { incoming.add(row); };
    if (filter_)
        return filter_->sift(rows, pass);
    for (const PackedRow &row : rows)
        pass(row);
}

void Candidates::finish() {
    if (!chosen_)
        choose(is_worth_a_scan());
    target_.progress.enter(Phase::matching);
    if (filter_)
        fetch_nominated();
}

void Candidates::fetch_nominated() {
    Target &target = target_;
    // One part nominates in the order of the scan; several would each go through the whole table.
    const RowCodec no_columns(table_.shape, {}, Toast::keep);
    RowSort by_handle(table_.shape, no_columns, 0, budget::batch.bytes());
    const Scratch scratch;
    const auto fetch = [&](Handle handle, Marks marks) {
        scratch.use([&] { stored.add(target.fetch(handle), tag_of(handle), marks); });
    };
    const auto nominate = [&](Handle handle, Marks marks) {
        filter_->spilled() ? by_handle.add(Row{}, tag_of(handle), marks) : fetch(handle, marks);
    };
    unchanged = filter_->finish([&](const PackedRow &row) { incoming.add(row); }, nominate);
    while (const PackedRow *row = by_handle.next())
        fetch(row->handle(), row->marks);
    target.progress.spilled |= filter_->spilled();
}

}  // namespace mh
