#include "store/heap/tally_scan.h"

#include "store/heap/workers.h"

namespace mh {
namespace {

// Of the shared memory. A worker sends a series of messages for each side, one for each page.
enum Part { rule_part, secrets_part, condition_part, first_scan_part };

constexpr std::array sides = {source_side, target_side};

template <typename Sharer>
ParallelTableScanDesc shared_scan(const Sharer &sharer, Side side) {
    return static_cast<ParallelTableScanDesc>(sharer.part(size_t{first_scan_part} + side));
}

void tokenize(TableScanDesc scan, const TokenRule &rule, Side side, const Shape &shape, const char *live,
              FunctionRef<void(const PageTokens &)> handle) {
    with_own_memory([&] {
        auto *tokenizer = make<Tokenizer>(rule, side, scan->rs_rd, shape, side == target_side ? live : nullptr);
        for (PageScan page(scan); page.next_page();)
            if (const PageTokens tokens = tokenizer->tokens_of(page); !tokens.tokens().empty())
                handle(tokens);
    });
}

}  // namespace

void scan_into(Tally &tally, const TokenRule &rule, Relation source, Target &target, size_t wanted_workers, Work then) {
    const Table &table = target.table;
    const char *live = table.layout.live_sql(table.layout.current_sql());
    Progress &progress = target.progress;
    const auto relation_of = [&](Side side) { return side == source_side ? source : target.relation; };

    Workers *workers = nullptr;
    if (wanted_workers > 0) {
        const std::initializer_list<size_t> sizes = {sizeof(rule), sizeof(Secrets), strlen(live) + 1,
                                                     table_parallelscan_estimate(source, target.snapshot),
                                                     table_parallelscan_estimate(target.relation, target.snapshot)};
        workers = make<Workers>("merge_history_tally_worker", wanted_workers, Workers::from_workers, sizes);
        memcpy(workers->part(rule_part), &rule, sizeof(rule));
        *static_cast<Secrets *>(workers->part(secrets_part)) = secrets();
        memcpy(workers->part(condition_part), live, strlen(live) + 1);
        for (const Side side : sides)
            table_parallelscan_initialize(relation_of(side), shared_scan(*workers, side), target.snapshot);
        workers->launch();
    }
    const bool has_help = workers && workers->count() > 0;
    progress.read_in_parallel = progress.scanned_in_parallel = has_help;

    for (const Side side : sides) {
        progress.enter(side == source_side ? Phase::reading : Phase::scanning);
        const auto add = [&](const PageTokens &page) {
            tally.add(side, page);
            if (side == source_side && !rule.is_by_age())
                progress.count_read(std::ssize(page.tokens()));
        };
        const auto add_sent = [&](Message message) { add(PageTokens(message)); };
        if (!has_help || parallel_leader_participation)
            tokenize(workers ? table_beginscan_parallel(relation_of(side), shared_scan(*workers, side))
                             : table_beginscan_strat(relation_of(side), target.snapshot, 0, nullptr, true, true),
                     rule, side, table.shape, live, [&](const PageTokens &page) {
                         add(page);
                         if (has_help)
                             workers->receive(false, add_sent);
                     });
        if (has_help)
            workers->receive(true, add_sent);
    }
    then();
    if (workers)
        workers->finish();
}

void scan_for_tally(dsm_segment *segment, shm_toc *contents) {
    const Worker worker(segment, contents, Workers::from_workers);
    const auto &rule = *static_cast<const TokenRule *>(worker.part(rule_part));
    adopt_secrets(*static_cast<const Secrets *>(worker.part(secrets_part)));
    const Shape shape = shape_of(rule.tables[target_side]);
    for (const Side side : sides) {
        Relation relation = table_open(rule.tables[side], AccessShareLock);
        tokenize(table_beginscan_parallel(relation, shared_scan(worker, side)), rule, side, shape,
                 static_cast<const char *>(worker.part(condition_part)),
                 [&](const PageTokens &page) { worker.send(page.bytes()); });
        worker.send({});
        table_close(relation, NoLock);
    }
    worker.finish();
}

}  // namespace mh
