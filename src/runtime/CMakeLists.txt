farside_room(runtime farside_rma)
