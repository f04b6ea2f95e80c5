farside_room(packet farside_layout)
