# Joins the page's files into page.hpp. This is done while configuring, so that tools that read the
# compile commands find the header without a build.
set(scripts report.js words.js elements.js charts.js timeline.js list.js detail.js flame.js main.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS index.html style.css ${scripts})

set(script "")
foreach(name IN LISTS scripts)
  file(READ ${name} text)
  string(APPEND script "${text}\n")
endforeach()
file(READ style.css style)
file(READ index.html page)
string(CONFIGURE "${page}" page @ONLY)
configure_file(page.hpp.in page.hpp @ONLY)
