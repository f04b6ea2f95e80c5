farside_room(fabric farside_base)
