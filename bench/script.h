// SQL templates. {{name}} is a variable, or else the file sql/name.sql; {{s.name}} puts "s." before each item of a
// list. $call stays for the runner, which numbers the calls of a trial from 1.
#pragma once

#include <map>
#include <string>
#include <vector>

using Variables = std::map<std::string, std::string>;

std::string render(const std::string &script, const Variables &variables);
std::string for_call(const std::string &sql, int call);
// The statements of `sql`, with the parameter $1 for $call. No string in it may hold a semicolon.
std::vector<std::string> for_preparing(const std::string &sql);

// `base`, with `changes` replacing or adding to it.
Variables with(const Variables &base, Variables changes);
