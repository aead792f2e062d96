#include "commands/run/arguments.h"

namespace mh {
namespace {

// The choices are in the order of the enum, and match in any letter case.
template <typename Choice>
std::optional<Choice> choose(Call &call, const char *argument, std::initializer_list<const char *> choices) {
    const char *word = call.string();
    if (!word)
        return std::nullopt;
    const auto *found =
        std::ranges::find_if(choices, [&](const char *choice) { return pg_strcasecmp(choice, word) == 0; });
    if (found == choices.end())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("invalid value for %s: \"%s\"", argument, word),
                errhint("Use one of %s.", join(choices, ", ", quote_literal_cstr)));
    return static_cast<Choice>(found - choices.begin());
}

void check_for_event_time(const RunArguments &given) {
    const char *own_time = "Each event takes effect at its order_column value.";
    refuse_if(given.finds_missing(), "missing must be 'keep' for an event-time table",
              "A feed of events is not a snapshot. Mark its deletes with delete_when.");
    refuse_if(given.restate, "restate cannot be used with an event-time table",
              "Load the correction as an event of its time.");
    refuse_if(given.effective_at.has_value(), "effective_at cannot be used with an event-time table", own_time);
    refuse_if(given.snapshot_column, "snapshot_column cannot be used with an event-time table", own_time);
    refuse_if(given.keys != Keys::all, "keys must be 'all' for an event-time table",
              "The result would depend on the order in which events arrive.");
    refuse_if(given.duplicates == Duplicates::last, "duplicates => 'last' cannot be used with an event-time table",
              "Every distinct event is stored. Register a tiebreak_column to order those of one time.");
}

void check_for_restating(const RunArguments &given, const Table &table) {
    refuse_if(!table.keeps_history(), "restate cannot be used with a plain table",
              "A plain table has no past. Leave the argument out.");
    table.layout.require("restate", {valid_from_stamp, valid_to_stamp});
    refuse_if(!given.effective_at && !given.snapshot_column, "restate needs effective_at",
              "Say from when the source was true.");
    table.require_all_rows("restate");
}

}  // namespace

RunArguments::RunArguments(Call call, bool has_summary) {
    target = call.target();
    source = call.string();
    missing = choose<Missing>(call, "missing", {"expire", "keep", "delete"});
    scope = call.string();
    max_missing = call.real();
    duplicates = choose<Duplicates>(call, "duplicates", {"error", "last"}).value_or(duplicates);
    delete_when = call.string();
    skip_nulls = call.boolean(false);
    extra_columns = choose<ExtraColumns>(call, "extra_columns", {"error", "ignore", "add"}).value_or(extra_columns);
    effective_at = call.integer();
    run_id = call.integer();
    params = call.texts();
    dry_run = call.boolean(false);
    if (has_summary)
        call.optional();
    rows = call.json();
    keys = choose<Keys>(call, "keys", {"all", "new", "known"}).value_or(keys);
    skip_value = call.string();
    absent_columns = choose<AbsentColumns>(call, "absent_columns", {"keep", "null"});
    label = call.string();
    snapshot_column = call.string();
    restate = call.boolean(false);
    effective_until = call.integer();

    refuse_if(!source && !rows, "source must not be null",
              "Pass a table's name or a query as source, or a JSON array as rows.");
    refuse_if(source && rows, "source and rows cannot both be given", "Leave one of them out.");
    refuse_if(effective_until && !restate, "effective_until needs restate => true",
              "An ordinary run holds until the next one.");
    refuse_if(snapshot_column && (effective_at || effective_until),
              "snapshot_column cannot be used with effective_at or effective_until",
              "Each snapshot takes effect at its value of that column.");
    refuse_if(max_missing && !(*max_missing >= 0 && *max_missing <= 1), "max_missing must be between 0 and 1",
              "It is a fraction of the current rows in scope: 0.1 is ten percent.");
}

void RunArguments::check_delete_when() const {
    refuse_if(delete_when && missing_is_default && finds_missing(), "delete_when needs missing on a history table",
              "Say missing => 'keep' if the source is a batch, or missing => 'expire' if it has every key.");
}

void RunArguments::settle(const Table &table) {
    const bool expires_by_default = table.kind == Kind::history && !rows && !effective_until;
    missing_is_default = !missing;
    missing = missing.value_or(expires_by_default ? Missing::expire : Missing::keep);
    if (table.kind == Kind::events)
        check_for_event_time(*this);
    if (restate)
        check_for_restating(*this, table);
    refuse_if(table.keeps_history() && missing == Missing::remove,
              "missing => 'delete' cannot be used with a history table",
              "Use missing => 'expire'. To delete versions, see merge_history.erase() and merge_history.prune().");
    refuse_if(!table.keeps_history() && missing == Missing::expire,
              "missing => 'expire' cannot be used with a plain table", "Use missing => 'delete' or missing => 'keep'.");
    refuse_if(scope && missing_is_default && !finds_missing(),
              table.kind == Kind::history ? "scope has no effect, because this call keeps missing rows by default"
                                          : "scope has no effect, because this table keeps missing rows by default",
              table.kind == Kind::events ? "Leave it out."
                                         : psprintf("Add missing => '%s', or leave the scope out.",
                                                    table.keeps_history() ? "expire" : "delete"));
}

}  // namespace mh
