#include "commands/run/arguments.h"

namespace mh {
namespace {

void refuse_if(bool refused, const char *message, const char *hint) {
    if (refused)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("%s", message), errhint("%s", hint));
}

void check_for_event_time(const RunArguments &arguments, Missing missing) {
    refuse_if(missing != Missing::keep, "missing must be 'keep' for an event-time table",
              "A feed of events is not a snapshot. Mark its deletes with delete_when.");
    refuse_if(arguments.skip_nulls, "skip_nulls cannot be used with an event-time table",
              "The result would depend on the order in which events arrive. Send whole rows.");
    refuse_if(arguments.effective_at.has_value(), "effective_at cannot be used with an event-time table",
              "Each event takes effect at its order_column value.");
    refuse_if(arguments.duplicates == Duplicates::last, "duplicates => 'last' cannot be used with an event-time table",
              "Every distinct event is stored. Register a tiebreak_column to order those of one time.");
}

}  // namespace

int choose(const char *argument, const char *word, std::initializer_list<const char *> choices) {
    const auto *found =
        std::ranges::find_if(choices, [&](const char *choice) { return pg_strcasecmp(choice, word) == 0; });
    if (found == choices.end())
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("invalid value for %s: \"%s\"", argument, word),
                errhint("Use one of %s.", join(choices, ", ", quote_literal_cstr)));
    return static_cast<int>(found - choices.begin());
}

Missing check_arguments(const RunArguments &arguments, const Table &table) {
    const Registration &registration = table.registration;
    const Missing missing =
        arguments.missing.value_or(registration.history && !registration.event_time ? Missing::expire : Missing::keep);
    if (registration.event_time)
        check_for_event_time(arguments, missing);
    refuse_if(registration.history && missing == Missing::remove,
              "missing => 'delete' cannot be used with a history table",
              "Use missing => 'expire'. To delete versions, see merge_history.erase() and merge_history.prune().");
    refuse_if(!registration.history && missing == Missing::expire,
              "missing => 'expire' cannot be used with a plain table", "Use missing => 'delete' or missing => 'keep'.");
    refuse_if(arguments.scope && !arguments.missing && missing == Missing::keep,
              "scope has no effect, because this table keeps missing rows by default",
              registration.history ? "Leave it out." : "Add missing => 'delete', or leave the scope out.");
    refuse_if(arguments.max_missing && !(*arguments.max_missing >= 0 && *arguments.max_missing <= 1),
              "max_missing must be between 0 and 1",
              "It is a fraction of the current rows in scope: 0.1 is ten percent.");
    return missing;
}

}  // namespace mh
