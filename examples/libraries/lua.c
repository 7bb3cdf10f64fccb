/* Tracks references into Lua's registry, from C. A timer holds its callback by one, and gives it
 * up when it fires, but not when it is cancelled. */
#include <lauxlib.h>
#include <lua.h>
#include <stdio.h>
#include <string.h>
#include <tenure/tenure.h>

enum { kTimers = 64 };

static tenure_tracker* references;
static int timers[kTimers]; /* a reference or 0, by the frame in which it is due */
static int frame;
static int repaired;

static void drop(lua_State* lua, int reference) {
  TENURE_DESTROYED(references, reference);
  luaL_unref(lua, LUA_REGISTRYINDEX, reference);
}

/* after(frames, callback) returns a timer. */
static int after(lua_State* lua) {
  const int timer = (frame + (int)luaL_checkinteger(lua, 1)) % kTimers;
  timers[timer] = luaL_ref(lua, LUA_REGISTRYINDEX);
  TENURE_CREATED(references, timers[timer], 0);  // leakreport names this line

  /* The C stack ends in the interpreter, so a label says which script it was. */
  luaL_where(lua, 1);
  tenure_describe(references, (uint64_t)timers[timer], lua_tostring(lua, -1), 0);
  lua_pushinteger(lua, timer);
  return 1;
}

/* cancel(timer) */
static int cancel(lua_State* lua) {
  int* reference = &timers[luaL_checkinteger(lua, 1) % kTimers];
  if (repaired) drop(lua, *reference);
  *reference = 0;
  return 0;
}

static void fire(lua_State* lua, int* reference) {
  TENURE_USED(references, *reference);
  lua_rawgeti(lua, LUA_REGISTRYINDEX, *reference);
  lua_call(lua, 0, 0);
  drop(lua, *reference);
  *reference = 0;
}

static int count_callbacks(lua_State* lua) {
  int count = 0;
  for (lua_pushnil(lua); lua_next(lua, LUA_REGISTRYINDEX); lua_pop(lua, 1)) {
    count += lua_isfunction(lua, -1);
  }
  return count;
}

static const char script[] =
    "local frame = ...\n"
    "if frame % 12 == 0 then tooltip = after(10, function() shown = frame end) end\n"
    "if frame % 60 == 27 then cancel(tooltip) end\n";

int main(int count, char** arguments) {
  repaired = count > 1 && strcmp(arguments[1], "--repaired") == 0;
  references = tenure_tracker_open("lua.references");
  lua_State* lua = luaL_newstate();
  lua_register(lua, "after", after);
  lua_register(lua, "cancel", cancel);
  if (luaL_loadbuffer(lua, script, strlen(script), "@menu.lua") != LUA_OK) return 1;

  for (frame = 0; frame < 3600; ++frame) {
    lua_pushvalue(lua, -1);
    lua_pushinteger(lua, frame);
    lua_call(lua, 1, 0);
    if (timers[frame % kTimers] != 0) fire(lua, &timers[frame % kTimers]);
    tenure_frame();
  }

  printf("%d held\n", count_callbacks(lua));
  lua_close(lua); /* frees them all, so no heap tool sees a leak */
  tenure_tracker_close(references);
  return 0;
}
