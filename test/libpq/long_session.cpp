// Many runs in one connection, some failing inside savepoints, neither grow its memory nor cost more as they go.
#include "harness.h"

#include <algorithm>

namespace {

constexpr int keys = 1000;
constexpr int runs_per_block = 20;

class Session {
public:
    explicit Session(Round &round) : random_(round.random), connection_(round.database.connect()) {
        connection_.exec(
            "CREATE TABLE target (id integer, amount integer CHECK (amount >= 0));"
            "SELECT merge_history.register('target', key => '{id}');"
            "CALL merge_history.load('target', 'SELECT generate_series(1, " +
            std::to_string(keys) + ") AS id, 0 AS amount'); SET synchronous_commit = off");
    }

    // The last run of each block fails. `ending` follows the block's last statement.
    void play(int runs, const std::string &ending) {
        for (int block = 0; block < runs / runs_per_block; ++block) {
            std::string statements;
            for (int run = 1; run < runs_per_block; ++run) {
                statements += (random_.percent(80) ? "CALL merge_history.load" : "SELECT * FROM merge_history.merge") +
                              changing_arguments() + ";";
            }
            const auto [source, sqlstate] = random_failure();
            statements += "SAVEPOINT attempt; CALL merge_history.load('target', $$" + source + "$$, missing => 'keep')";
            expect_equal(sqlstate_of([&] { connection_.exec(statements); }), sqlstate, "the error of " + source);
            connection_.exec("ROLLBACK TO attempt; RELEASE attempt;" + ending);
        }
    }

    // The median, since now and then a run also splits or prunes a page.
    long long buffers_per_run() {
        std::vector<long long> counts;
        for (int i = 0; i < 21; ++i) {
            const std::string plan = connection_.text(
                "EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT FROM merge_history.merge" + changing_arguments());
            counts.push_back(
                connection_.number("SELECT (node ->> 'Shared Hit Blocks')::bigint +"
                                   " (node ->> 'Shared Read Blocks')::bigint"
                                   " FROM jsonb_extract_path($1::jsonb, '0', 'Plan') node",
                                   {plan}));
        }
        std::ranges::sort(counts);
        return counts[counts.size() / 2];
    }

    void expect_every_run_applied() {
        expect_equal(connection_.number("SELECT count(*) FROM target"), keys + changes_, "versions");
        expect_equal(connection_.number("SELECT max(run_id) FROM merge_history.runs WHERE target = 'target'::regclass"),
                     1 + changes_, "the last run");
        expect_equal(connection_.take_notices(), "", "warnings");
        expect_sound_history(connection_, "target");
    }

    pq::Connection &connection() { return connection_; }

private:
    // Half of the sources have a text that is never seen again, which a cache of plans must not keep.
    std::string changing_arguments() {
        const std::string key = std::to_string(1 + random_.below(keys));
        const std::string amount = std::to_string(++changes_);
        return random_.percent(50)
                   ? "('target', 'SELECT " + key + " AS id, " + amount + " AS amount', missing => 'keep')"
                   : "('target', 'SELECT $1::integer AS id, $2::integer AS amount', missing => 'keep', params => '{" +
                         key + "," + amount + "}')";
    }

    // One for each stage of a run.
    std::pair<std::string, std::string> random_failure() {
        return random_.pick<std::pair<std::string, std::string>>({
            {"SELECT 1 AS id,", "42601"},
            {"SELECT 1 AS id, 1 AS unknown", "42703"},
            {"SELECT id, 1 / id AS amount FROM generate_series(-2, 0) id", "22012"},
            {"SELECT 1 AS id, text 'many' AS amount", "22P02"},
            {"SELECT 1 AS id, generate_series(1, 2) AS amount", "21000"},
            {"SELECT 1 AS id, -1 AS amount", "23514"},
        });
    }

    Random &random_;
    pq::Connection connection_;
    long long changes_ = 0;
};

long long memory_of(pq::Connection &connection) {
    return connection.number("SELECT sum(used_bytes) FROM pg_backend_memory_contexts");
}

void expect_growth_within(long long before, long long after, long long allowed, const std::string &what) {
    expect(after - before <= allowed, what + " grew from " + std::to_string(before) + " to " + std::to_string(after));
}

void many_transactions(Round &round) {
    constexpr int warm_up = 4'000;
    constexpr int runs = 100'000;
    Session session(round);
    session.connection().exec("BEGIN");
    session.play(warm_up, "COMMIT; BEGIN");
    const long long buffers = session.buffers_per_run();
    const long long memory = memory_of(session.connection());
    session.play(runs - warm_up, "COMMIT; BEGIN");
    // Less than the smallest allocation per run, and per failure.
    expect_growth_within(memory, memory_of(session.connection()), 64 * 1024, "the memory in use");
    // The indexes gain a level.
    expect_growth_within(buffers, session.buffers_per_run(), buffers / 2, "the buffers touched by a run");
    session.expect_every_run_applied();
}

// Nothing that a transaction wrote can be pruned while it lasts, and its own memory is not yet freed.
void one_transaction(Round &round) {
    constexpr int runs = 4'000;
    Session session(round);
    session.connection().exec("BEGIN");
    session.play(500, "");
    const long long buffers = session.buffers_per_run();
    const long long memory = memory_of(session.connection());
    session.play(runs, "");
    // PostgreSQL itself keeps a little for each savepoint.
    expect_growth_within(memory, memory_of(session.connection()), runs * 64, "the memory in use");
    expect_growth_within(buffers, session.buffers_per_run(), buffers / 2, "the buffers touched by a run");
    session.expect_every_run_applied();
}

// The other calls and kinds of table, with DDL in between so that what is cached of each table is built again.
void every_call(Round &round) {
    constexpr int cycles = 500;
    pq::Connection connection = round.database.connect();
    connection.exec(R"(
        SET search_path = public, merge_history;
        CREATE TABLE parted (id integer, amount integer) PARTITION BY LIST (id);
        CREATE TABLE part PARTITION OF parted DEFAULT;
        CREATE TABLE plain (id integer PRIMARY KEY, amount integer);
        CREATE TABLE events (id integer, at timestamptz);
        SELECT register('parted', key => '{id}'), register('events', key => '{id}', order_column => 'at', event_time => true))");
    const auto play = [&](int count) {
        for (int cycle = 0; cycle < count; ++cycle) {
            connection.exec(R"(
                SELECT register('plain', history => false);
                CALL load('plain', 'SELECT 1 AS id, 1 AS added', extra_columns => 'add', dry_run => true);
                CALL load('plain', 'SELECT 1 AS id, 1000 * random() AS amount', missing => 'delete', scope => 'id > 0');
                SELECT unregister('plain');

                CALL load('parted', 'SELECT 1 AS id, 1 AS amount');
                SELECT changes('parted', run_id), undo('parted', run_id) FROM merge('parted', 'SELECT 1 AS id, 2 AS amount');
                SELECT FROM parted p WHERE as_of(p, now()) OR as_of_run(p, 1);
                SELECT verify('parted'), erase('parted', '{"id": 1}');

                CALL load('events', $$SELECT 1 AS id, now() + n * interval '1 us' AS at, n = 2 AS gone
                                      FROM generate_series(1, 3) n$$, delete_when => 'gone');
                SELECT prune('events', now() + interval '2 us'), erase('events', '{"id": 1}');
                ALTER TABLE events SET (fillfactor = 90))");
        }
        expect_equal(connection.take_notices(), "", "warnings");
    };
    play(100);
    const long long memory = memory_of(connection);
    play(cycles);
    expect_growth_within(memory, memory_of(connection), 64 * 1024, "the memory in use");
}

}  // namespace

int main(int argc, char **argv) {
    return run_cases(
        argc, argv, "long_session",
        {{"many_transactions", many_transactions}, {"one_transaction", one_transaction}, {"every_call", every_call}});
}
