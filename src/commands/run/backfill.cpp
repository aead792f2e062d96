#include "commands/run/backfill.h"

#include "commands/run/archive.h"
#include "commands/run/guards.h"
#include "commands/run/matcher.h"
#include "commands/run/run_log_entry.h"
#include "store/scan.h"
#include "versions/forward.h"

namespace mh {
namespace {

constexpr size_t no_snapshot = SIZE_MAX;

// Takes each key through all the snapshots.
class OnePass {
public:
    OnePass(Job &job, Target &target) : job_(job), table_(job.table), target_(target), snapshots_(job) {}

    void load(TimestampTz started_at, Totals &totals) {
        job_.terms.has_sequences = true;
        RowSort incoming(table_.shape, job_.source_codec(), table_.key.columns().size(), budget::source_rows.bytes());
        RowSort stored(table_.shape, job_.stored_codec, table_.key.columns().size(), budget::stored_rows.bytes());
        with_own_memory([&] {
            DistinctRows distinct(incoming);
            job_.read_source(target_, [&](PackedRows rows) {
                for (PackedRow &row : rows)
                    row.tag = snapshots_.number_of(row.tag);
                distinct.add(rows);
            });
            distinct.finish();
        });
        snapshots_.rank();
        if (snapshots_.count() == 0)
            return;
        snapshots_.naming_errors(current_, [&] {
            begin_runs(started_at);
            if (job_.arguments.finds_missing())
                scan_live_rows(stored);
            job_.change(target_, [&](ChangeSet &changes) {
                target_.progress.enter(Phase::matching);
                match_keys(job_, target_, changes, {incoming, stored, job_.arguments.finds_missing(), true}, runs_[0],
                           [&](PackedRows source, Timeline &timeline) { walk(source, timeline); });
                check_guards();
            });
        });
        for (Run &run : runs_) {
            end_run(job_, target_, run);
            totals.add(run.logged);
        }
    }

private:
    struct Sighting {
        uint32 rank;
        uint32 claim;
    };

    void begin_runs(TimestampTz started_at) {
        for (current_ = 0; current_ < snapshots_.count(); ++current_) {
            runs_.push(begin_run(job_, target_.log, current_ == 0 ? job_.arguments.run_id : std::nullopt,
                                 snapshots_.time(current_), started_at));
            if (current_ == 0)
                check_absent_columns(job_, runs_[0]);
        }
        growth_ = make_zeroed<int64>(runs_.size() + 1);
    }

    void scan_live_rows(RowSort &stored) const {
        Array<PackedColumn> columns;
        for (const int column : job_.stored_codec.columns())
            columns.push({column, static_cast<int>(columns.size()), Toast::keep});
        target_.progress.enter(Phase::scanning);
        target_.progress.scanned = true;
        scan_packed(target_, columns, table_.layout.live_sql(table_.layout.current_sql()), {}, {},
                    [&](PackedRows rows) {
                        for (PackedRow &row : rows) {
                            row.marks.set(Mark::in_scope);
                            stored.add(row);
                        }
                    });
        target_.progress.rows_scanned = stored.count();
    }

    Array<Sighting> sightings_of(PackedRows source) const {
        Array<Sighting> sightings;
        uint32 claim = 0;
        for (const PackedRow &row : source) {
            for (const uint32 number : DistinctRows::snapshots_of(row))
                if (number != 0)
                    sightings.push({snapshots_.rank_of(number), claim});
            ++claim;
        }
        if (!std::ranges::is_sorted(sightings, {}, &Sighting::rank))
            std::ranges::sort(sightings, {}, &Sighting::rank);
        return sightings;
    }

    void walk(PackedRows source, Timeline &timeline) {
        const Array<Claim> claims = job_.claims_of(source);
        bool counts_for_guard = false;
        const auto take_stock = [&](size_t next_rank) {
            const Version *last = timeline.last();
            const bool counts = last && last->stamps.is_live() && !table_.inferred.is_set(last->row);
            growth_[next_rank] += counts - std::exchange(counts_for_guard, counts);
        };
        const auto miss = [&](size_t rank) {
            if (!job_.arguments.finds_missing() || rank == runs_.size())
                return;
            Forward(job_.terms, timeline, runs_[current_ = rank]).expire_missing();
            take_stock(rank + 1);
        };

        take_stock(0);
        size_t next_rank = 0;
        // A claim that did nothing will do nothing again, until something else happens.
        std::optional<uint32> idle_claim;
        Action action = Action::unchanged;
        for (const auto [rank, claim] : sightings_of(source)) {
            if (rank + 1 == next_rank) {
                current_ = rank;
                raise_duplicate(table_, claims[claim].row);
            }
            if (rank > next_rank) {
                miss(next_rank);
                idle_claim.reset();
            }
            Run &run = runs_[current_ = rank];
            next_rank = rank + 1;
            ++run.rows_read;
            if (idle_claim == claim) {
                run.count(action);
                continue;
            }
            action = Forward(job_.terms, timeline, run).apply({&claims[claim], 1});
            idle_claim = action == Action::unchanged || action == Action::stale ? std::optional(claim) : std::nullopt;
            take_stock(next_rank);
        }
        miss(next_rank);
        current_ = no_snapshot;
    }

    void check_guards() {
        int64 live_rows = 0;
        for (current_ = 0; current_ < runs_.size(); ++current_) {
            runs_[current_].rows_in_scope = live_rows += growth_[current_];
            check_missing_rows(job_, runs_[current_]);
        }
    }

    Job &job_;
    const Table &table_;
    Target &target_;
    Snapshots snapshots_;
    Array<Run> runs_;
    std::span<int64> growth_;  // of the rows that can be missing, just before each run
    size_t current_ = no_snapshot;
};

// Sorts the rows by snapshot, and keeps the order of each snapshot's rows.
class RunByRun {
public:
    RunByRun(Job &job, Target &target)
        : job_(job), snapshots_(job), rows_(job.table.shape, job.source_codec(), 0, budget::archive.bytes()) {
        RowSpool unsorted(budget::archive.bytes());
        job.read_source(target, [&](PackedRows rows) {
            for (PackedRow &row : rows) {
                row.tag = snapshots_.number_of(row.tag);
                unsorted.add(row);
            }
        });
        snapshots_.rank();
        uint64 place = 0;
        while (const RowBlock *rows = unsorted.next_block())
            for (PackedRow &row : *rows) {
                row.tag = uint64{snapshots_.rank_of(row.tag)} << place_bits | ++place;
                rows_.add(row);
            }
    }

    void load(Progress &progress, TimestampTz started_at, Totals &totals) {
        const PackedRow *next = rows_.next();
        size_t rank = 0;
        const auto feed = [&](BlockHandler handle) {
            RowBlock block;
            const Scratch scratch;
            progress.enter(Phase::reading);
            const auto is_of_this_run = [&] { return next && next->tag >> place_bits == rank; };
            while (is_of_this_run()) {
                block.add(*next);
                next = rows_.next();
                if (is_of_this_run() && block.size() < Packer::block_bytes)
                    continue;
                scratch.use([&] { handle(block.rows()); });
                block.clear();
            }
        };
        snapshots_.naming_errors(rank, [&] {
            for (; rank < snapshots_.count(); ++rank)
                with_own_memory([&] {
                    Target::open(job_.table.oid, true, progress, [&](Target &target) {
                        perform_run(job_, target, rank == 0 ? job_.arguments.run_id : std::nullopt,
                                    snapshots_.time(rank), started_at, feed, totals);
                    });
                });
        });
    }

private:
    static constexpr int place_bits = 44;

    Job &job_;
    Snapshots snapshots_;
    RowSort rows_;
};

}  // namespace

bool backfills_in_one_pass(const Table &table, const RunArguments &arguments, bool reports) {
    const Registration &registration = table.registration;
    // What a row was before it was overwritten, or before its range became empty, would never be stored.
    const bool overwrites = !registration.overwrite.empty() || !registration.overwrite_all.empty() ||
                            table.inferred.exists() || arguments.extra_columns == ExtraColumns::add;
    const bool empties_ranges =
        table.layout.period.is_range() && (table.clock().unit() > 1 || registration.dated_by != no_column);
    return table.kind == Kind::history && !arguments.restate && !arguments.scope &&
           arguments.duplicates == Duplicates::error && !(overwrites && reports) && !empties_ranges;
}

void backfill(Oid table, bool writing, Progress &progress, TimestampTz started_at,
              FunctionRef<Job &(Target &)> make_job, Totals &totals) {
    RunByRun *run_by_run = nullptr;
    Target::open(table, writing, progress, [&](Target &target) {
        Job &job = make_job(target);
        if (!writing || backfills_in_one_pass(job.table, job.arguments, job.report))
            OnePass(job, target).load(started_at, totals);
        else
            run_by_run = make<RunByRun>(job, target);
    });
    if (run_by_run)
        run_by_run->load(progress, started_at, totals);
}

}  // namespace mh
