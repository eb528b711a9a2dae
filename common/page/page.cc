#include "common/page/page.h"

#include <inja/inja.hpp>

#include "common/cli/program.h"

namespace rbserve {
namespace {

constexpr std::string_view kPage =
#include "page.html.inc"
    ;
constexpr std::string_view kStamps =
#include "stamps.html.inc"
    ;

}  // namespace

std::string RenderPage(std::string_view body, nlohmann::json data,
                       const std::map<std::string, std::string_view>& parts) {
  inja::Environment templates;
  templates.set_html_autoescape(true);
  templates.set_search_included_templates_in_files(false);
  templates.set_trim_blocks(true);
  templates.include_template("stamps", templates.parse(kStamps));
  for (const auto& [name, text] : parts) templates.include_template(name, templates.parse(text));
  templates.include_template("body", templates.parse(body));
  data["release"] = Release();
  return templates.render(kPage, data);
}

}  // namespace rbserve
