#include "commands/run/events.h"

#include "rows/key_groups.h"
#include "store/finder.h"
#include "versions/splicing.h"

namespace mh {
namespace {

void check_time(const Table &table, const Row &event) {
    const Moment moment = table.event_moment(event);
    if (TIMESTAMP_NOT_FINITE(moment) || moment >= table.layout.period.open_end())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("time of an event must be finite and before the table's open end"),
                errdetail("Key %s has %s.", table.show_key(event), table.shape.show(table.order.columns(), event)),
                errhint("Correct the value, or leave the row out of the source."));
}

// Whole keys, enough for one lookup.
class Batch {
public:
    Batch(Job &job, Target &target, ChangeSet &changes, Run &run)
        : job_(job),
          table_(job.table),
          changes_(changes),
          run_(run),
          finder_(target, job.stored_codec),
          position_(table_.shape.new_row()),
          has_hidden_events_(events_can_lack_versions(table_) || has_pages(table_, events_companion)) {}

    void add(PackedRows key) {
        starts_.push(events_.size());
        for (const PackedRow &event : key) {
            job_.source_codec().unpack_first(table_.position_columns.size(), event, position_);
            check_time(table_, position_);
            starts_.back() == events_.size() ? finder_.add_key(position_) : finder_.add_event(position_);
            events_.add(event);
            is_partial_ |=
                !event.marks.has(Mark::is_delete) &&
                (event.marks.has(Mark::has_skips) || job_.arguments.skip_nulls || !job_.terms.carried.empty());
        }
        if (is_full_batch(events_))
            splice();
    }

    void splice() {
        // An earlier idle event can have a value for a column that is not tracked; no other is of use.
        const bool hides_values =
            table_.layout.period.is_range() || !without(table_.registration.untracked, table_.order.columns()).empty();
        if (is_partial_ || has_hidden_events_)
            finder_.find_from_first_events(hides_values);
        else
            finder_.find_next_to_events();
        starts_.push(events_.size());
        for (size_t key = 0; key < finder_.keys(); ++key)
            scratch_.use([&] {
                Timeline timeline(job_.terms, changes_);
                const Array<Claim> remembered = finder_.fill(key, timeline);
                splice_events(job_.terms, timeline, run_,
                              job_.claims_of({events_.rows().data + starts_[key], starts_[key + 1] - starts_[key]}),
                              remembered);
                timeline.emit();
            });
        events_.clear();
        starts_.clear();
        finder_.clear();
        is_partial_ = false;
    }

private:
    Job &job_;
    const Table &table_;
    ChangeSet &changes_;
    Run &run_;
    Finder finder_;
    Row position_;
    bool has_hidden_events_;
    bool is_partial_ = false;
    RowBlock events_;
    Array<size_t> starts_;
    Scratch scratch_;
};

}  // namespace

void load_events(Job &job, Target &target, ChangeSet &changes, Run &run, Feed feed) {
    const Table &table = job.table;
    RowSort events(table.shape, job.source_codec(), table.position_columns.size(), budget::source_rows.bytes());
    feed([&](PackedRows rows) {
        for (const PackedRow &row : rows)
            events.add(row);
    });
    run.rows_read = events.count();

    target.progress.enter(Phase::matching);
    Batch batch(job, target, changes, run);
    const Scratch scratch;
    for (KeyGroups keys(table.shape, table.key, table.key.columns().size(), job.source_codec(), events); !keys.done();)
        scratch.use([&] {
            batch.add(keys.rows.rows());
            keys.advance();
        });
    batch.splice();
    target.progress.spilled |= events.spilled();
}

}  // namespace mh
