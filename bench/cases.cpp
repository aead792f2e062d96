#include "cases.h"

#include <algorithm>
#include <cmath>

#include "columns.h"

namespace {

using Contenders = std::vector<Contender>;

Contender peer(const std::string &name) { return {name, "{{peers/" + name + "}}"}; }

Contender peer_by(const std::string &join, const std::string &name, const std::string &file) {
    return {name, "{{peers/" + file + "}}", Role::peer, {{"join_method", "{{parts/" + join + "-join}}"}}};
}

Contender on_versions(int first, int last, Contender contender) {
    contender.first_version = first;
    contender.last_version = last;
    return contender;
}

Contender far_behind(Contender contender) {
    contender.far_behind = true;
    return contender;
}

Contenders diffs(const std::string &file) {
    return {peer_by("merge", "diff-merge", file), peer_by("hash", "diff-hash", file)};
}

Contender periods(const std::string &script) {
    const Variables variables{{"check", "{{checks/periods}}"}, {"join_method", "{{parts/merge-join}}"}};
    return far_behind(on_versions(15, 15, {"periods", script, Role::peer, variables, "{{tables/periods}}"}));
}

Case against(Case c, const Contenders &peers) {
    c.contenders.append_range(peers);
    return c;
}

Case set(Case c, const Variables &variables) {
    c.variables = with(c.variables, variables);
    return c;
}

Case then(Case c, const std::string &step) {
    c.setup.push_back(step);
    return c;
}

// A history table of `keys` times `versions` rows, and the two entries as contenders.
Case run(Case c, long keys, long versions, Columns columns = Columns::mixed) {
    c.variables = with(describe(columns), {{"keys", std::to_string(keys)},
                                           {"versions", std::to_string(versions)},
                                           {"revision", std::to_string(100 * std::max(versions - 1, 0L))},
                                           {"partitioning", ""},
                                           {"register_options", ""},
                                           {"options", ""},
                                           {"source_definitions", "{{definitions}}"},
                                           {"source_order", "hashint8(-7 * n)"},
                                           {"source", "source"},
                                           {"arguments", "'target', 'source'{{options}}"},
                                           {"in_diff", "ctid = ANY (ARRAY(SELECT stored FROM diff))"},
                                           {"check", "{{checks/history}}"}});
    c.setup = {"{{tables/history}}"};
    c.contenders = {{"load", "CALL merge_history.load({{arguments}})", Role::subject},
                    {"merge", "SELECT * FROM merge_history.merge({{arguments}})", Role::other_entry}};
    return c;
}

// Below 100%, eight in ten of the changes are updates, one is a vanished key and one a new key.
Case changing(const Case &c, double percent) {
    const long changes = std::lround(100 * percent);
    const long each = percent < 100 ? changes / 10 : 0;
    return set(c, {{"updated", std::to_string(changes - 2 * each)},
                   {"vanished", std::to_string(each)},
                   {"new", std::to_string(each)}});
}

Case snapshot(const Case &head, double percent, Columns columns = Columns::mixed, long versions = 1) {
    return changing(then(run(head, head.rows, versions, columns), "{{tables/snapshot}}"), percent);
}

// The source was loaded before, and has been changed in place since.
Case lasting(const Case &head, double percent, Columns columns = Columns::mixed) {
    Case c = snapshot(head, 0, columns);
    c.setup.back() = render(c.setup.back(), c.variables);
    c.recent = {"CALL merge_history.load({{arguments}})", "{{tables/edit-source}}"};
    return changing(c, percent);
}

Case from_query(const Case &c, const std::string &query) {
    return set(c, {{"source", "(" + query + ")"}, {"arguments", "'target', $$" + query + "$$"}});
}

// Many calls, each changing `size` keys. A call is sent either those keys or, with `whole`, all keys.
Case batches(const Case &head, long size, long keys, bool whole = false) {
    const std::string query = "SELECT {{columns}} FROM source WHERE batch = ";
    Case c = then(run(head, keys, head.rows / keys), "{{tables/batches}}");
    c.calls = static_cast<int>(std::max(std::min({keys / size, 40'000 / size, 1000L}), 1L));
    c.prepared = true;
    return set(c, {{"source", "(" + query + "$call)"},
                   {"arguments", "'target', $$" + query + "$1::int$$, params => ARRAY[$call::text]{{options}}"},
                   {"options", whole ? "" : ", missing => 'keep'"},
                   {"batch_size", std::to_string(size)},
                   {"calls", std::to_string(c.calls)},
                   {"in_batch", whole ? "true" : "turn = batch"}});
}

Case batches_against_sql(const Case &head, long size, long keys) {
    return against(batches(head, size, keys),
                   {peer("batch-on-conflict"), peer("batch-update-insert"), peer("batch-one-statement")});
}

Case plain(Case c) {
    c.setup.front() = "{{tables/plain}}";
    return set(c, {{"check", "{{checks/plain}}"}});
}

Case upserts(const Case &head, long size) {
    return against(plain(batches(head, size, head.rows)),
                   {{"native-merge", "{{peers/plain-merge}}"}, peer("on-conflict")});
}

// Few calls, since each one brings pages in.
Case uncached(Case c) {
    c.cached = false;
    c.calls = 3;
    return c;
}

Case against_best(const Case &c) {
    return against(against(c, diffs("diff")), {on_versions(15, 15, peer("diff-two-joins"))});
}

Case against_the_rest(const Case &c) {
    return against(c, {far_behind(on_versions(17, 99, peer_by("merge", "merge-returning", "merge-returning"))),
                       far_behind(peer("dbt")), periods("{{peers/periods}}")});
}

Case against_all(const Case &c) {
    return against_the_rest(against(against_best(c), {far_behind(peer_by("merge", "update-insert", "update-insert"))}));
}

// Where all rows differ, the join hardly matters, and a trial is too long to try both.
Case against_all_writing(const Case &c) {
    return against_the_rest(
        against(c, {peer_by("merge", "diff-merge", "diff"), peer_by("merge", "update-insert", "update-insert")}));
}

// Comparing the bytes is much faster than jsonb's own equality.
Case by_bytes(const Case &c) {
    return set(c, {{"parts/differs", "record_image_ne(ROW({{s.data}}), ROW({{t.data}}))"}});
}

Case returning(Case c) {
    c.contenders = {c.contenders.back()};
    c.contenders.front().role = Role::subject;
    c.compare_output = true;
    return against(c, diffs("diff-returning"));
}

// The peer is the same run without workers, so the ratio is the most that more cores could gain.
Case leader(Case c) {
    const std::string load = c.subject().script;
    c.contenders = {{"four-workers", "{{parts/four-workers}}" + load, Role::subject},
                    {"alone", "SET LOCAL max_parallel_workers_per_gather = 0;" + load}};
    c.leader_cpu = true;
    return c;
}

std::vector<Case> snapshot_cases(long rows) {
    return {against_all(snapshot({"changed-0", "snapshot, nothing changed", rows, 6}, 0)),
            against_all(snapshot({"changed-1", "snapshot, 1% changed", rows, 4}, 1)),
            against_all(snapshot({"changed-10", "snapshot, 10% changed", rows, 2.5}, 10)),
            against_all_writing(snapshot({"changed-100", "snapshot, all changed", rows, 2}, 100)),
            against_all_writing(
                against(snapshot({"first-load", "first load", rows, 2.5}, 100, Columns::mixed, 0), {peer("insert")})),
            against_best(lasting({"lasting-0.1", "source edited in place, 0.1% changed", rows, 15}, 0.1)),
            against_best(lasting({"lasting-1", "source edited in place, 1% changed", rows, 6}, 1)),
            against_best(by_bytes(lasting({"lasting-large-values", "edited in place, 1% of large rows", rows / 50, 10},
                                          1, Columns::large_values))),
            leader(snapshot({"leader-cpu", "the leader's CPU time, nothing changed", rows, 5}, 0)),
            against(against(plain(snapshot({"plain-1", "plain table, 1% changed", rows, 3}, 1)), diffs("plain-diff")),
                    {{"native-merge", "{{parts/merge-join}} {{peers/plain-merge}}"}, peer("on-conflict")}),
            returning(snapshot({"returning-1", "merge returning jsonb, 1% changed", rows, 1.5}, 1)),
            returning(snapshot({"returning-10", "merge returning jsonb, 10% changed", rows, 1.5}, 10))};
}

std::vector<Case> batch_cases(long rows) {
    return {against(batches_against_sql({"batch-1000", "batch of 1,000, with history", rows, 1.5}, 1000, rows),
                    {periods("{{peers/plain-merge}}")}),
            batches_against_sql({"batch-100", "batch of 100, with history", rows, 1}, 100, rows),
            batches_against_sql({"batch-1", "batch of 1, with history", rows, 1}, 1, rows),
            set(then(batches_against_sql({"rows-1000", "batch of 1,000 as jsonb, with history", rows, 1}, 1000, rows),
                     "{{tables/json-batches}}"),
                {{"source", "jsonb_populate_recordset(NULL::source, json_batch($call))"},
                 {"arguments", "'target', rows => json_batch($call)"}}),
            upserts({"plain-batch-1000", "upsert of 1,000 rows", rows, 1.1}, 1000),
            upserts({"plain-batch-100", "upsert of 100 rows", rows, 1}, 100),
            upserts({"plain-batch-1", "upsert of 1 row", rows, 0.6}, 1),
            uncached(upserts({"plain-uncached", "upsert of 1,000 rows, table not cached", rows, 1.8}, 1000))};
}

std::vector<Case> layout_cases(long rows) {
    return {against(set(then(snapshot({"tombstones", "tombstones, 1% changed", rows, 3}, 1), "{{tables/tombstones}}"),
                        {{"check", "{{checks/tombstones}}"}}),
                    diffs("tombstones")),
            against(set(then(snapshot({"dated-by", "dated by a column, 1% changed", rows, 3}, 1),
                             "SELECT merge_history.register('target', key => '{id}', dated_by => 'seen_at')"),
                        {{"options", ", effective_at => '2021-01-01'"}, {"check", "{{checks/versions}}"}}),
                    diffs("dated-by")),
            against_best(set(
                then(snapshot({"untracked", "an untracked column, 1% changed", rows, 3}, 1), "{{tables/untracked}}"),
                {{"parts/differs", "({{s.tracked}}) IS DISTINCT FROM ({{t.tracked}})"}}))};
}

// The snapshots hold `head.rows` rows together.
Case backfill(const Case &head, long days = 200) {
    return set(then(run(head, head.rows / days, 0), "{{tables/archive}}"),
               {{"days", std::to_string(days)},
                {"options", ", snapshot_column => 'taken_at'"},
                {"check", "{{checks/versions}}"}});
}

Case against_backfills(const Case &c) { return against(c, {peer("backfill-ranges"), peer("backfill-window")}); }

Case restating(const Case &c, const std::string &options) {
    return set(c, {{"from", "timestamptz '2020-03-01'"},
                   {"until", "timestamptz '2020-04-01'"},
                   {"options", ", restate => true, effective_at => {{from}}" + options},
                   {"check", "{{checks/versions}}"}});
}

std::vector<Case> past_cases(long rows) {
    return {against_backfills(backfill({"backfill", "backfill of 200 snapshots", 5 * rows, 4})),
            against_backfills(backfill(
                {"backfill-defaults", "default settings, backfill of 20 snapshots", 5 * rows, 4, {}, true}, 20)),
            against(restating(then(snapshot({"late-snapshot", "late snapshot, 1% differs", rows, 2}, 1),
                                   "{{tables/late-snapshot}}"),
                              ""),
                    diffs("late-snapshot")),
            against(restating(batches({"correction", "correction of one key", rows, 1}, 1, rows),
                              ", effective_until => {{until}}"),
                    {peer("correction")})};
}

// The three bulkiest have fewer keys, to keep their tables within a few times the size of the others.
std::vector<Case> width_cases(long rows) {
    std::vector<Case> cases{
        snapshot({"width-text-key", "text key", rows, 2}, 1, Columns::text_key),
        snapshot({"width-uuid-key", "uuid key", rows, 2}, 1, Columns::uuid_key),
        snapshot({"width-composite-key", "key of three columns", rows, 2}, 1, Columns::composite_key),
        snapshot({"width-composite-first", "first load, key of three columns", rows, 2}, 100, Columns::composite_key,
                 0),
        snapshot({"width-text-first", "first load, text key", rows, 2}, 100, Columns::text_key, 0),
        snapshot({"width-100-columns", "100 columns", rows / 10, 2}, 1, Columns::hundred),
        by_bytes(snapshot({"width-large-values", "3 kB jsonb and 4 kB text, out of line", rows / 50, 2}, 1,
                          Columns::large_values)),
        set(snapshot({"width-text-staging", "all-text staging table", rows, 2}, 1),
            {{"source_definitions", "{{text_definitions}}"}, {"source", "(SELECT {{casts}} FROM source)"}}),
        from_query(snapshot({"width-query", "query as the source", rows, 2}, 1),
                   "SELECT id, trim(name) AS name, email, nullif(city, '') AS city, country, status, balance, score, "
                   "born, seen_at FROM source WHERE status >= 0"),
        set(snapshot({"width-sorted", "source sorted by key", rows, 2}, 1), {{"source_order", "n"}}),
        snapshot({"width-closed-versions", "ten closed versions for each key", rows / 5, 2}, 1, Columns::mixed, 11),
        // A ctid repeats across partitions; the key picks the partition.
        set(snapshot({"width-partitions", "50 partitions", rows, 2}, 1),
            {{"partitioning", "{{parts/partitions}}"}, {"in_diff", "(id, ctid) IN (SELECT id, stored FROM diff)"}}),
        then(snapshot({"trigger", "row trigger, 10% changed", rows, 1}, 10), "{{tables/trigger}}"),
        then(snapshot({"foreign-key", "foreign key, 10% changed", rows, 1}, 10), "{{tables/foreign-key}}")};
    std::ranges::transform(cases, cases.begin(), against_best);
    return cases;
}

// A call on a table whose one run changed 10% of it.
Case after_run(const Case &head, const std::string &call, const Contenders &peers, int calls = 1) {
    Case c = set(then(snapshot(head, 10), "{{tables/loaded}}"), {{"check", "{{checks/versions}}"}});
    c.contenders = {{"merge_history", call, Role::subject}};
    c.calls = calls;
    c.prepared = calls >= 1000;
    return against(c, peers);
}

Case reading(Case c) {
    c.writes = false;
    c.compare_output = true;
    return set(c, {{"check", "SELECT"}});
}

Case as_of(const Case &head, const std::string &query, const std::string &at, int calls) {
    const std::string by_hand = "t.valid_from <= " + at + " AND (t.valid_to IS NULL OR t.valid_to > " + at + ")";
    return reading(
        after_run(head, query + "merge_history.as_of(t, " + at + ")", {{"by-hand", query + by_hand}}, calls));
}

std::vector<Case> history_cases(long rows) {
    const std::string totals = "SELECT count(*), sum(status) FROM target t ";
    const std::string known_totals = "SELECT count(*), sum(status), count(valid_to) FROM ";
    return {
        as_of({"as-of-key", "as_of, one key", rows, 1}, "SELECT * FROM target t WHERE id = $call * 7 AND ",
              "'2020-06-01'", 2000),
        as_of({"as-of-table", "as_of, whole table", rows, 1}, totals + "WHERE ", "'2020-06-01'", 5),
        as_of({"as-of-join", "as_of, joined to as many facts", rows, 1}, totals + "JOIN facts f ON f.id = t.id AND ",
              "f.placed_at", 1),
        reading(after_run({"changes", "changes of a 10% run", rows, 1},
                          "SELECT * FROM merge_history.changes('target', 1)",
                          {peer_by("hash", "join-hash", "changes"), peer_by("merge", "join-merge", "changes")})),
        reading(after_run(
            {"changes-between", "changes_between, 10% changed", rows, 1},
            "SELECT * FROM merge_history.changes_between('target', '2020-06-01', '2021-06-01')",
            {peer_by("hash", "join-hash", "changes-between"), peer_by("merge", "join-merge", "changes-between")})),
        reading(after_run({"known-at-table", "known_at, whole table", rows, 1},
                          known_totals + "merge_history.known_at(NULL::target, '2020-06-01')",
                          {{"by-hand", known_totals + "({{peers/known-at}}) t"}}, 3)),
        reading(after_run(
            {"known-at-key", "known_at, one key", rows, 1},
            "SELECT * FROM merge_history.known_at(NULL::target, '2020-06-01', jsonb_build_object('id', $call * 7))",
            {{"by-hand", "{{peers/known-at}} AND id = $call * 7"}}, 1000)),
        after_run({"undo", "undo of a 10% run", rows, 1}, "SELECT merge_history.undo('target', 1)",
                  {peer("undo"), peer("undo-one-scan")}),
        after_run({"erase", "erase of one key", rows, 1},
                  "SELECT merge_history.erase('target', jsonb_build_object('id', $call))",
                  {{"delete", "DELETE FROM target WHERE id = $call"}}, 1000),
        after_run({"prune", "prune of 9% of the versions", rows, 1},
                  "SELECT merge_history.prune('target', '2022-01-01')",
                  {{"delete", "DELETE FROM target WHERE valid_to <= '2022-01-01'"}}),
        reading(then(after_run({"verify", "verify", rows, 1}, "SELECT problem, key FROM merge_history.verify('target')",
                               {peer("verify-join"), peer("verify-window")}),
                     "{{tables/overlaps}}"))};
}

Case events(const Case &head, long keys, long count, const std::string &peer_file = "window") {
    return against(set(then(run(head, keys, head.rows / keys), "{{tables/events}}"),
                       {{"events", std::to_string(count)},
                        {"register_options", ", event_time => true, order_column => 'seen_at'"},
                        {"check", "{{checks/versions}}"}}),
                   {peer_by("hash", "window-hash", peer_file), peer_by("merge", "window-merge", peer_file)});
}

std::vector<Case> event_cases(long rows) {
    return {
        events({"events", "change feed, 10% late", rows, 2}, rows / 5, rows / 10),
        set(then(events({"events-partial", "change feed of partial rows", rows, 2}, rows / 5, rows / 10,
                        "partial-events"),
                 "{{tables/partial-events}}"),
            {{"options", ", skip_nulls => true"}}),
        then(events({"events-idle", "change feed that mostly changes nothing", rows, 2}, rows / 5, rows / 10,
                    "idle-events"),
             "{{tables/idle-events}}"),
        events({"events-one-key-10k", "one key, as many events", rows / 100}, 1, rows / 100),
        events({"events-one-key-100k", "one key, as many events", rows / 10, 0, Growth{"events-one-key-10k", 2, true}},
               1, rows / 10)};
}

std::vector<Case> scale_cases(long rows) {
    const long keys = std::min(1000L, rows / 1000 * 10);
    const long large = 10 * rows;
    const auto per_row = [](const char *baseline) { return Growth{baseline, 1.3, true}; };
    const auto per_call = [](const char *baseline) { return Growth{baseline, 2, false}; };
    const auto history = [keys](const std::string &name, long size, const std::optional<Growth> &growth) {
        return batches({name, "snapshot of 1,000 keys, ten changed", size, 0, growth}, 10, keys, true);
    };
    return {batches_against_sql({"ten-rows-100k", "batch of 10", rows / 10}, 10, rows / 10),
            history("history-10k", rows / 100, {}),
            history("history-1m", rows, per_call("history-10k")),
            against_best(snapshot({"defaults-1", "default settings, 1% changed", rows, 2, {}, true}, 1)),
            batches_against_sql({"10m-ten-rows", "batch of 10", large, 0, per_call("ten-rows-100k")}, 10, large),
            history("10m-history", large, per_call("history-10k")),
            against_best(snapshot({"10m-changed-1", "snapshot, 1% changed", large, 0, per_row("changed-1")}, 1)),
            snapshot({"10m-changed-100", "snapshot, all changed", large, 0, per_row("changed-100")}, 100),
            snapshot({"10m-defaults-1", "default settings, 1% changed", large, 0, per_row("defaults-1"), true}, 1),
            snapshot({"10m-defaults-100", "default settings, all changed", large, 0, {}, true}, 100),
            backfill({"10m-backfill", "default settings, backfill of 200 snapshots", 5 * large, 0, {}, true})};
}

}  // namespace

std::vector<Case> all_cases(long rows) {
    std::vector<Case> cases;
    for (const auto group : {snapshot_cases, batch_cases, layout_cases, past_cases, width_cases, history_cases,
                             event_cases, scale_cases}) {
        std::ranges::move(group(rows), std::back_inserter(cases));
    }
    return cases;
}
