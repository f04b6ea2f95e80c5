farside_room(rma farside_packet farside_fabric)
