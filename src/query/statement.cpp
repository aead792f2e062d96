#include "query/statement.h"

#include "query/steering.h"

namespace mh {
namespace {

struct Receiver : DestReceiver {
    explicit Receiver(SlotHandler handler) : DestReceiver{receive, start, stop, stop, DestNone}, handle(handler) {}

    static bool receive(TupleTableSlot *slot, DestReceiver *self) {
        const auto *receiver = static_cast<Receiver *>(self);
        // An error of the handler is not one of the statement.
        ErrorContextCallback *of_statement = std::exchange(error_context_stack, receiver->of_caller);
        receiver->scratch.use([&] { receiver->handle(slot); });
        error_context_stack = of_statement;
        return true;
    }
    static void start(DestReceiver *, int, TupleDesc) {}
    static void stop(DestReceiver *) {}

    SlotHandler handle;
    Scratch scratch;
    ErrorContextCallback *of_caller = error_context_stack;
};

void check(int result) {
    if (result < 0)
        elog(ERROR, "SPI failed: %s", SPI_result_code_string(result));
}

List *plan_sources(SPIPlanPtr plan) { return SPI_plan_get_plan_sources(plan); }

}  // namespace

InputRows::InputRows(TupleDesc descriptor)
    : row(null_row(descriptor->natts)), descriptor_(descriptor), store_(tuplestore_begin_heap(false, false, work_mem)) {
    for (int column = 0; column < descriptor->natts; ++column)
        snprintf(NameStr(TupleDescAttr(descriptor, column)->attname), NAMEDATALEN, "c%d", column);
}

PlanCache::PlanCache() {
    on_delete_.arg = this;
    on_delete_.func = [](void *cache) {
        for (const Entry &entry : static_cast<PlanCache *>(cache)->entries_)
            SPI_freeplan(entry.plan);
    };
    MemoryContextRegisterResetCallback(owner_, &on_delete_);
}

SPIPlanPtr PlanCache::find(const char *sql) const {
    for (const Entry &entry : entries_)
        if (strcmp(entry.sql, sql) == 0)
            return entry.plan;
    return nullptr;
}

bool PlanCache::keep(const char *sql, SPIPlanPtr plan) {
    constexpr size_t most_plans = 32;
    if (entries_.size() == most_plans)
        return false;
    entries_.push({MemoryContextStrdup(owner_, sql), plan});
    check(SPI_keepplan(plan));
    return true;
}

Statement &Statement::with(Oid type, Datum value, bool null) {
    types_.push(type);
    values_.push(value);
    nulls_.push(null ? 'n' : ' ');
    return *this;
}

Statement &Statement::with_texts(std::span<const NullableDatum> values) {
    for (const NullableDatum &value : values)
        with(TEXTOID, value.value, value.isnull);
    return *this;
}

List *Statement::prepare() {
    MemoryContext caller = CurrentMemoryContext;
    check(SPI_connect());
    if (input_) {
        auto *relation = make<EphemeralNamedRelationData>();
        constexpr double typical_batch = 1000;
        const double rows = cache_ ? typical_batch : static_cast<double>(tuplestore_tuple_count(input_->store_));
        relation->md = {const_cast<char *>(InputRows::name), InvalidOid, input_->descriptor_, ENR_NAMED_TUPLESTORE,
                        rows};
        relation->reldata = input_->store_;
        check(SPI_register_relation(relation));
    }
    plan_ = cache_ ? cache_->find(sql_) : nullptr;
    plan_is_kept_ = plan_ != nullptr;
    if (!plan_) {
        const int options = cache_ ? CURSOR_OPT_GENERIC_PLAN : 0;
        plan_ = SPI_prepare_cursor(sql_, static_cast<int>(types_.size()), types_.begin(), options);
        if (!plan_)
            check(SPI_result);
        plan_is_kept_ = cache_ && cache_->keep(sql_, plan_);
    }
    MemoryContextSwitchTo(caller);
    return plan_sources(plan_);
}

TupleDesc Statement::describe() {
    return CreateTupleDescCopy(static_cast<CachedPlanSource *>(linitial(prepare()))->resultDesc);
}

void Statement::check_only() {
    execute([] {});
}

ParamListInfo Statement::parameters() const {
    if (types_.empty())
        return nullptr;
    ParamListInfo list = makeParamList(static_cast<int>(types_.size()));
    for (size_t index = 0; index < types_.size(); ++index)
        list->params[index] = {values_[index], nulls_[index] == 'n', PARAM_FLAG_CONST, types_[index]};
    return list;
}

uint64 Statement::execute(Work body) {
    MemoryContext caller = CurrentMemoryContext;
    if (!plan_)
        prepare();
    const auto source = [&] { return static_cast<CachedPlanSource *>(linitial(plan_sources(plan_))); };
    if (parallel_)
        source()->cursor_options |= CURSOR_OPT_PARALLEL_OK;
    // Planning ahead keeps the steering away from the queries of triggers.
    if (cache_)
        steer_planner(route_, [&] {
            ReleaseCachedPlan(SPI_plan_get_cached_plan(plan_), plan_is_kept_ ? CurrentResourceOwner : nullptr);
        });
    const auto with_plan = [&] { chooser_ ? with_plan_chooser(source()->query_string, chooser_, body) : body(); };
    without_jit_ ? steer_planner({}, with_plan) : with_plan();
    const uint64 rows = SPI_processed;
    check(SPI_finish());
    MemoryContextSwitchTo(caller);
    plan_ = nullptr;
    return rows;
}

uint64 Statement::read(RowHandler handle) {
    return read_slots([&](TupleTableSlot *slot) { handle(row_of(slot)); });
}

uint64 Statement::read_slots(SlotHandler handle) {
    Receiver receiver(handle);
    SPIExecuteOptions options = {};
    options.params = parameters();
    options.read_only = true;
    options.dest = &receiver;
    const uint64 rows = execute([&] { check(SPI_execute_plan_extended(plan_, &options)); });
    receiver.scratch.release();
    return rows;
}

uint64 Statement::run() {
    return execute([&] { check(SPI_execute_plan(plan_, values_.begin(), nulls_.begin(), false, 0)); });
}

uint64 Statement::write(RowHandler handle_returned) {
    const Scratch scratch;
    const uint64 rows = execute([&] {
        check(SPI_execute_snapshot(plan_, values_.begin(), nulls_.begin(), InvalidSnapshot, InvalidSnapshot, false,
                                   false, 0));
        const SPITupleTable *returned = SPI_tuptable;
        const uint64 processed = SPI_processed;
        if (!returned)
            return;
        const Row row = null_row(returned->tupdesc->natts);
        for (uint64 index = 0; index < returned->numvals; ++index) {
            CHECK_FOR_INTERRUPTS();
            heap_deform_tuple(returned->vals[index], returned->tupdesc, row.values, row.nulls);
            scratch.use([&] { handle_returned(row); });
        }
        SPI_processed = processed;
    });
    scratch.release();
    return rows;
}

}  // namespace mh
