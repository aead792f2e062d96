#include "table.h"

namespace {

// In each text, # is the column, ANY() a random function that returns its argument, and FIXED() an immutable one.
struct Part {
    const char *type;
    const char *value = "";  // empty: the source lacks the column
    const char *bad_value = "";
    const char *before = "";
    const char *after = "";
    const char *probe = "";
};

constexpr const char *domain = "CREATE DOMAIN #_type AS int CHECK (ANY(VALUE) >= 0)";
constexpr const char *pair =
    "CREATE DOMAIN #_part AS int CHECK (ANY(VALUE) >= 0); CREATE TYPE #_type AS (a #_part, b text)";

std::vector<Part> plain_parts() {
    return {
        {"int", "v"},
        {"int", "nullif((id + v) % 3, 0)"},
        {"bigint", "(id + v)::text", "'x'"},
        {"text NOT NULL", "'name ' || id + v", "NULL"},
        {"text", "repeat(md5((id + v)::text), CASE id % 97 WHEN 0 THEN 400 ELSE 1 END)"},
        {"text", "repeat(md5((id + v)::text), CASE id % 97 WHEN 0 THEN 100 ELSE 0 END)", "", "",
         "ALTER TABLE t ALTER # SET STORAGE EXTERNAL"},
        {"varchar(8)", "v || '       '", "'far too long'"},
        {"numeric(8, 2)", "v + 0.345", "1e9"},
        {"float8", "CASE v % 3 WHEN 0 THEN 'NaN' ELSE v / 3.0::float8 END"},
        {"jsonb", "jsonb_build_object('n', v)"},
        {"int CHECK (# >= 0)", "v", "-1"},
        {"int", "", "", "", "ALTER TABLE t DROP #"},
        {"text DEFAULT 'none'"},
        {"bigserial"},
        {"int GENERATED ALWAYS AS IDENTITY"},
        {"int", "id + v", "", "", "CREATE INDEX ON t (#)"},
        {"int", "id", "", "", "CREATE INDEX ON t (# DESC) INCLUDE (id) WHERE # % 2 = 0"},
        {"text", "'Name ' || v", "", "", "CREATE INDEX ON t (lower(#))"},
        {"int", "id + v", "-1", "", "CREATE INDEX ON t ((1000 / (# + 1)))"},
        {"int", "(id + v) % 50", "", "", "CREATE INDEX ON t USING hash (#)", "# = 1"},
        {"int", "id + v", "", "", "CREATE INDEX ON t USING brin (#)", "# > 50"},
        {"int[]", "ARRAY[v, id % 5]", "", "", "CREATE INDEX ON t USING gin (#)", "# @> '{1}'"},
    };
}

std::vector<Part> parts_with_functions() {
    return {
        {"int CHECK (ANY(#) >= 0)", "v", "-1"},
        {"int DEFAULT ANY(7)"},
        {"int GENERATED ALWAYS AS (FIXED(id) + 1) STORED"},
        {"int", "id + v", "", "", "CREATE INDEX ON t (FIXED(#))"},
        {"int", "id + v", "", "", "CREATE INDEX ON t (#) WHERE FIXED(#) % 2 = 0"},
        {"int", "id + v", "", "", "CREATE INDEX ON t (#) WHERE # > FIXED(5)"},
        {"#_type", "v", "-1", domain},
        {"#_type", "v::text", "'-1'", domain},
        {"#_type DEFAULT '1'", "", "", domain},
        {"#_type[]", "'{' || v || '}'", "'{-1}'", domain},
        {"#_type", "'(' || v || ',x)'", "'(-1,x)'", pair},
        {"#_type", "", "", "CREATE DOMAIN #_type AS int NOT NULL DEFAULT ANY(3)"},
        {"#_type", "(ARRAY['sad', 'glad'])[1 + v % 2]", "'mad'",
         "CREATE TYPE #_type AS ENUM ('sad', 'glad');"
         "CREATE FUNCTION #_json(#_type) RETURNS json LANGUAGE sql RETURN to_json(ANY(length($1::text)));"
         "CREATE CAST (#_type AS json) WITH FUNCTION #_json"},
        {"bigint DEFAULT #_next()", "", "",
         "CREATE SEQUENCE #_numbers; CREATE FUNCTION #_next(n bigint DEFAULT nextval('#_numbers')) RETURNS bigint"
         " LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN n"},
        // These two read the table, so they see which rows and index entries have been written before.
        {"int CHECK (#_is_free(id, #))", "id", "-1",
         "CREATE FUNCTION #_is_free(int, int) RETURNS boolean LANGUAGE plpgsql SET enable_seqscan = off"
         " AS 'BEGIN RETURN NOT EXISTS (SELECT FROM public.t WHERE # = $2 AND id <> $1); END'",
         "CREATE INDEX ON t (#)"},
        {"int DEFAULT #_next()", "", "",
         "CREATE FUNCTION #_next() RETURNS int LANGUAGE plpgsql SET enable_seqscan = off"
         " AS 'BEGIN RETURN (SELECT coalesce(max(#), 0) + 1 FROM public.t); END'",
         "CREATE INDEX ON t (#)"},
        {"int", "v", "", "",
         "CREATE FUNCTION #_double() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.# := NEW.# * 2; RETURN NEW; END';"
         "CREATE TRIGGER # BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION #_double()"},
        {"int REFERENCES #_known", "v", "-1",
         "CREATE TABLE #_known (n int PRIMARY KEY); INSERT INTO #_known SELECT generate_series(0, 99)"},
    };
}

// Its labels are always true, if often more careful than they need be.
std::string random_function(Random &random, const std::string &name, const std::string &volatility, int major_version) {
    const bool catches = random.percent(60);
    // Before 17, parallel mode allows no subtransaction.
    const std::string parallel =
        catches && major_version < 17 ? "UNSAFE" : random.pick<std::string>({"SAFE", "SAFE", "RESTRICTED", "UNSAFE"});
    const std::string body =
        catches ? "plpgsql AS 'BEGIN RETURN $1::text::int; EXCEPTION WHEN others THEN RETURN NULL; END'"
                : random.pick<std::string>({"sql RETURN $1", "plpgsql AS 'BEGIN RETURN $1; END'"});
    return "CREATE FUNCTION " + name + "(int) RETURNS int " + volatility + " PARALLEL " + parallel + " LANGUAGE " +
           body;
}

class Builder {
public:
    Builder(Random &random, Kind kind, int major_version)
        : random_(random),
          major_version_(major_version),
          table_{kind, kind == Kind::events || random.percent(25), {}, {}, {}} {}

    void add(const Part &part) {
        const std::string name = "c" + std::to_string(definitions_.size());
        const auto spell = [&](const char *text) {
            return replace_all(replace_all(replace_all(text, "ANY(", "#_any("), "FIXED(", "#_fixed("), "#", name);
        };
        const auto volatility = random_.pick<std::string>({"IMMUTABLE", "STABLE", "VOLATILE"});
        table_.set_up.push_back(random_function(random_, name + "_any", volatility, major_version_));
        table_.set_up.push_back(random_function(random_, name + "_fixed", "IMMUTABLE", major_version_));
        table_.set_up.push_back(spell(part.before));
        definitions_.push_back(name + " " + spell(part.type));
        afterwards_.push_back(spell(part.after));
        if (*part.value != '\0') {
            table_.columns.push_back({name, part.value, part.bad_value});
        }
        if (*part.probe != '\0') {
            table_.probes.push_back(spell(part.probe));
        }
    }

    RandomTable finish(bool with_untracked) {
        const bool partitioned = random_.percent(20);
        if (!partitioned && table_.kind == Kind::plain && random_.percent(30)) {
            add({"int UNIQUE", "id", "-1"});
        }
        const std::string arguments = choose_registration(with_untracked);
        random_.shuffle(definitions_);
        Lines &set_up = table_.set_up;
        set_up.push_back("CREATE TABLE t (" + join(definitions_, ", ") + ")" +
                         (partitioned ? " PARTITION BY RANGE (id)" : ""));
        if (partitioned) {
            set_up.emplace_back("CREATE TABLE low PARTITION OF t FOR VALUES FROM (MINVALUE) TO (50)");
            set_up.emplace_back("CREATE TABLE high PARTITION OF t DEFAULT");
        }
        set_up.append_range(afterwards_);
        set_up.push_back("SELECT merge_history.register('t', key => '{id}'" + arguments + ")");
        std::erase(set_up, "");
        return table_;
    }

private:
    // Adds the columns that the arguments name.
    std::string choose_registration(bool with_untracked) {
        std::string arguments;
        if (table_.kind == Kind::plain) {
            arguments = ", history => false";
        } else if (random_.percent(40)) {
            definitions_.insert(definitions_.end(), {"since date", "until date", "run int", "closer int"});
            arguments =
                ", valid_from_column => 'since', valid_to_column => 'until', open_end => '9999-12-31',"
                " run_column => 'run', closed_run_column => 'closer'";
            if (table_.kind == Kind::history) {
                definitions_.emplace_back("number int");
                arguments += ", version_column => 'number'";
            }
        }
        if (table_.ordered) {
            definitions_.emplace_back("at timestamptz");
            arguments += table_.kind == Kind::events ? ", event_time => true" : "";
            arguments += ", order_column => 'at'";
        }
        if (with_untracked) {
            definitions_.emplace_back("noise int");
            table_.columns.push_back({"noise", "step", ""});
            arguments += table_.kind == Kind::events ? ", untracked => '{noise, at}'" : ", untracked => '{noise}'";
        }
        if (table_.kind == Kind::history && random_.percent(30)) {
            definitions_.emplace_back("note int");
            table_.columns.push_back({"note", "(id + step) / 4", ""});
            arguments += ", overwrite => '{note}'";
        }
        return arguments;
    }

    Random &random_;
    int major_version_;
    RandomTable table_;
    Lines definitions_{"id int"};
    Lines afterwards_;
};

}  // namespace

std::string replace_all(std::string text, const std::string &from, const std::string &to) {
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
        text.replace(at, from.size(), to);
    }
    return text;
}

RandomTable random_table(Random &random, Kind kind, bool with_untracked, int major_version) {
    Builder builder(random, kind, major_version);
    builder.add({"int", "v"});
    for (int left = random.below(5); left > 0; --left) {
        builder.add(random.pick(plain_parts()));
    }
    // Few, since one part that rules out a shortcut hides what the others would do to it.
    for (int left = random.pick<int>({0, 0, 1, 1, 2}); left > 0; --left) {
        builder.add(random.pick(parts_with_functions()));
    }
    return builder.finish(with_untracked);
}
